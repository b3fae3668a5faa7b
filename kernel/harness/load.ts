import { z } from "zod";
import { HOOKS, MODULES } from "../../modules/contract.ts";
import { type Guest, Isolate } from "../isolate/isolate.ts";
import { groupBy } from "../support/collections.ts";
import { HarnessError } from "../support/errors.ts";
import { describeIssue } from "../support/files.ts";
import { compileHarness } from "./compile.ts";
import { applyEdits, type Edit, type Harness, mechanismIdOf, moduleOf } from "./harness.ts";
import { toolSchema } from "./tool.ts";

const MAX_IDLE_ISOLATES = 12;

const paramSchema = z
  .strictObject({ value: z.number(), min: z.number(), max: z.number() })
  .refine(({ value, min, max }) => min <= value && value <= max, "the value is outside its range");

const definitionSchema = z.strictObject({
  module: z.enum(MODULES, "the default export must be mechanism(module, {...})"),
  id: z.string().regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, "must be lower-case words joined by hyphens"),
  purpose: z.string().regex(/^.+$/, "must be one line"),
  order: z.number().default(0),
  group: z.string().optional(),
  params: z.record(z.string(), paramSchema).default({}),
  /** Whether it has a `when` test. */
  when: z.boolean(),
  tools: z
    .record(
      toolSchema.shape.name,
      toolSchema.omit({ name: true }).extend({ run: z.literal("function", "must be a function") }),
    )
    .default({})
    .transform((tools) => Object.entries(tools).map(([name, { run: _, ...tool }]) => ({ name, ...tool }))),
  hooks: z.array(z.string()),
});

export type MechanismInfo = z.infer<typeof definitionSchema> & { path: string };

export type LoadedMechanism = MechanismInfo & { guest: Guest };

export interface LoadedHarness {
  source: Harness;
  isolate: Isolate;
  /** In the order that their hooks run. */
  mechanisms: readonly LoadedMechanism[];
}

const idle: Isolate[] = [];

/** A harness in its first state. Throws `HarnessError` if it does not load or breaks a rule of the contract. */
export async function loadHarness(harness: Harness): Promise<LoadedHarness> {
  const compiled = await compileHarness(harness);
  const isolate = idle.pop() ?? (await Isolate.create());
  const guests = isolate.prepare(compiled);
  try {
    const mechanisms = compiled.map(({ path }, index) => checkMechanism(path, guests[index] as Guest));
    refuseShared(mechanisms, "id", ({ id }) => [id]);
    refuseShared(mechanisms, "singleton group", ({ group }) => (group === undefined ? [] : [group]));
    refuseShared(mechanisms, "tool", ({ tools }) => tools.map(({ name }) => name));
    return {
      source: harness,
      isolate,
      mechanisms: mechanisms.sort((a, b) => a.order - b.order || (a.id < b.id ? -1 : 1)),
    };
  } catch (error) {
    releaseIsolate(isolate);
    throw error;
  }
}

/** Offers an isolate for reuse. One that crashed must not come back. */
export function releaseIsolate(isolate: Isolate): void {
  if (!isolate.isWorn && idle.length < MAX_IDLE_ISOLATES) idle.push(isolate);
}

/** The harness's mechanisms, in the order that their hooks run. Throws as `loadHarness` does. */
export async function describeHarness(harness: Harness): Promise<readonly MechanismInfo[]> {
  const { isolate, mechanisms } = await loadHarness(harness);
  releaseIsolate(isolate);
  return mechanisms.map(({ guest: _, ...info }) => info);
}

/** Whether two edits cannot stand together: they touch one file, or the harness with both breaks a rule. */
export async function excludes(parent: Harness, a: Edit, b: Edit): Promise<boolean> {
  if (Object.keys(a).some((path) => path in b)) return true;
  return (await loadProblem(applyEdits(parent, a, b))) !== undefined;
}

function checkMechanism(path: string, guest: Guest): LoadedMechanism {
  const parsed = definitionSchema.safeParse(guest.description);
  if (!parsed.success) throw new HarnessError(`${path}: ${describeIssue(parsed.error)}`);
  const { module, id, hooks, tools } = parsed.data;
  if (hooks.length + tools.length === 0) throw new HarnessError(`${path}: a mechanism needs a hook or a tool`);
  if (module !== moduleOf(path)) throw new HarnessError(`${path} declares the module ${module}; move or correct it`);
  if (id !== mechanismIdOf(path)) throw new HarnessError(`${path} has the id ${id}; name the file after it`);
  const foreign = hooks.find((hook) => !HOOKS[module].some((owned) => owned === hook));
  if (foreign) throw new HarnessError(`${path}: ${module} does not own ${foreign}, only ${HOOKS[module].join(", ")}`);
  return { ...parsed.data, path, guest };
}

function refuseShared(
  mechanisms: readonly MechanismInfo[],
  kind: string,
  namesOf: (mechanism: MechanismInfo) => string[],
): void {
  const claims = mechanisms.flatMap((mechanism) => namesOf(mechanism).map((name) => ({ name, path: mechanism.path })));
  for (const [name, sharing] of groupBy(claims, (claim) => claim.name)) {
    if (sharing.length === 1) continue;
    throw new HarnessError(`${sharing.map(({ path }) => path).join(" and ")} share the ${kind} "${name}"; keep one`);
  }
}

/** Why a harness does not load, if it does not. */
export async function loadProblem(harness: Harness): Promise<string | undefined> {
  try {
    await describeHarness(harness);
    return undefined;
  } catch (error) {
    if (error instanceof HarnessError) return error.message;
    throw error;
  }
}
