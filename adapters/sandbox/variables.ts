import { unique } from "../../kernel/support/collections.ts";
import type { Task, Variables } from "../../kernel/task/task.ts";

/** As in Harbor, only a value that is a template as a whole asks for a host variable. */
const TEMPLATE = /^\$\{([^}:]+)(?::-(.*))?\}$/;

/** The host variables that the user lets tasks have. A task can read no other. */
export function allowedVariables(allowEnv: readonly string[] = []): Variables {
  return Object.fromEntries(
    allowEnv.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]])),
  );
}

export function resolveVariables(variables: Variables, allowed: Variables): Variables {
  const resolve = (value: string): string =>
    value.replace(TEMPLATE, (_, name: string, fallback = "") => variableIn(allowed, name) ?? fallback);
  return Object.fromEntries(Object.entries(variables).map(([key, value]) => [key, resolve(value)]));
}

/** Names the host variables that the task cannot do without and may not have. The solution's are not needed to run it. */
export function variableRefusals(task: Task, allowed: Variables): string[] {
  const verifiers = task.stages.flatMap(({ verifier }) => [verifier.env, verifier.environment?.env ?? {}]);
  const needed = [task.environment.env, ...verifiers].flatMap(Object.values).flatMap((value: string) => {
    const [, name, fallback] = TEMPLATE.exec(value) ?? [];
    return name && fallback === undefined && !Object.hasOwn(allowed, name) ? [name] : [];
  });
  return unique(needed).map(hostVariableRefusal);
}

/** Unlike an index, it finds nothing under a name such as `constructor`. */
export function variableIn(variables: Variables, name: string): string | undefined {
  return Object.hasOwn(variables, name) ? variables[name] : undefined;
}

export function hostVariableRefusal(name: string): string {
  return `it needs the host variable ${name}; set it, and list it in allow_env`;
}
