import { InputError } from "../../kernel/support/errors.ts";
import { callOf, callsInText } from "./calls.ts";
import { type Fields, fieldsOf, listOf, numberOf, stringOf, stringsOf } from "./loose.ts";
import { contentOf, resultOf } from "./results.ts";
import type { Step } from "./trace.ts";

/** Gives the ATIF document that a reference under `root` names, or `undefined` if it cannot be had. */
export type OpenDocument = (reference: string, root: Fields) => Fields | undefined;

/** The index holds ids in 32 bits, and later steps are numbered on from the highest. */
const MAX_ID = 2 ** 30;
const SUMMARY =
  /^(?:Performed context summarization|This session is being continued from|Another language model started)/;

/** Throws an `InputError` that says why `value` is not an ATIF 1 trajectory. */
export function checkAtif(value: unknown): Fields {
  const document = fieldsOf(value);
  const version = stringOf(document.schema_version);
  if (!version?.startsWith("ATIF-v")) throw new InputError("not an ATIF trajectory: no ATIF schema_version");
  if (!version.startsWith("ATIF-v1.")) throw new InputError(`${version} is not supported; ATIF 1.0 to 1.8 are`);
  if (listOf(document.steps).length === 0) throw new InputError("the trajectory has no steps");
  return document;
}

/** A document and the subagents' trajectories inside it, at any depth. */
export function withEmbedded(document: Fields): Fields[] {
  const documents = [document];
  for (const outer of documents) {
    for (const inner of listOf(outer.subagent_trajectories)) documents.push(fieldsOf(inner));
  }
  return documents;
}

/** The files that a document continues in or delegates to. */
export function referencesOf(document: Fields): string[] {
  return withEmbedded(document).flatMap(({ steps, continued_trajectory_ref }) => {
    const delegated = listOf(steps).flatMap((step) => delegationsOf(fieldsOf(step)));
    const paths = [continued_trajectory_ref, ...delegated.map((reference) => reference.trajectory_path)];
    return paths.flatMap((path) => stringOf(path) ?? []);
  });
}

/** The steps of some trajectories in the order they happened, continuations and subagents included, copies not. */
export function stepsOf(roots: readonly Fields[], open: OpenDocument): Step[] {
  const steps: Step[] = [];
  const visited = new Set<Fields>();
  const ownIds = new Set<number>();

  function visit(document: Fields | undefined, root: Fields, subagent?: string): void {
    if (!document || visited.has(document)) return;
    visited.add(document);
    const follow = (path: unknown): Fields | undefined => (stringOf(path) ? open(String(path), root) : undefined);
    const inside = listOf(document.subagent_trajectories).map(fieldsOf);
    const embedded = new Map(inside.map((one) => [one.trajectory_id, one]));
    for (const raw of listOf(document.steps).map(fieldsOf)) {
      if (raw.is_copied_context === true) continue;
      const id = document === roots[0] ? idOf(raw) : 0;
      steps.push(stepOf(raw, ownIds.has(id) ? 0 : id, subagent));
      ownIds.add(id);
      for (const { trajectory_id, trajectory_path } of delegationsOf(raw)) {
        const child = embedded.get(trajectory_id) ?? follow(trajectory_path);
        visit(child, root, stringOf(fieldsOf(child?.agent).name) ?? "subagent");
      }
    }
    visit(follow(document.continued_trajectory_ref), root, subagent);
  }

  for (const root of roots) visit(root, root);
  let last = steps.reduce((highest, step) => Math.max(highest, step.id), 0);
  for (const step of steps) step.id ||= ++last;
  return steps;
}

/** Gives 0 if the step has none that can be used. */
function idOf(raw: Fields): number {
  const id = Math.trunc(numberOf(raw.step_id) ?? 0);
  return id > 0 && id <= MAX_ID ? id : 0;
}

function stepOf(raw: Fields, id: number, subagent: string | undefined): Step {
  const source = raw.source === "agent" || raw.source === "user" ? raw.source : "system";
  const extra = fieldsOf(raw.extra);
  const message = contentOf(raw.message);
  const results = resultsOf(raw).map(resultOf);
  const codes = results.flatMap((result) => result.exitCode ?? []);
  const needsCall = Array.isArray(extra.problems);
  const unread = listOf(extra.unread_calls).map(fieldsOf);
  const calls = listOf(raw.tool_calls)
    .map(fieldsOf)
    .map((call) => callOf(stringOf(call.function_name) ?? "", call.arguments));
  return {
    id,
    source,
    subagent: subagent ?? (extra.is_sidechain === true ? "subagent" : undefined),
    message,
    reasoning: contentOf(raw.reasoning_content),
    calls: source === "agent" && calls.length === 0 && !needsCall ? callsInText(message) : calls,
    output: results.map((result) => result.text).join("\n"),
    exitCode: codes.find((code) => code !== 0) ?? codes[0],
    running: results.at(-1)?.running ?? false,
    hiddenBytes: results.reduce((total, result) => total + result.hiddenBytes, 0),
    problems: [...stringsOf(extra.problems), ...results.flatMap((result) => result.complaint ?? [])],
    needsCall,
    prose: needsCall && calls.length === 0 && !extra.unread_calls && !extra.cut && isProse(message),
    refused: results.some((result) => result.refused),
    fired: stringsOf(extra.fired),
    rewrite: Boolean(extra.context_management) || (source !== "agent" && SUMMARY.test(message)),
    promptTokens: numberOf(fieldsOf(raw.metrics).prompt_tokens),
    turn: needsCall ? numberOf(extra.step) : undefined,
    cut: extra.cut === true || undefined,
    unreadCalls: unread.map(({ name, json }) => `${stringOf(name)} ${stringOf(json)}`).join("\n") || undefined,
  };
}

/** It ends as a sentence does, and holds no fence, JSON or tag. */
function isProse(message: string): boolean {
  return /[.!?]/.test(message.trimEnd().slice(-3)) && !/```|\{\s*["']|<[\w|]/.test(message);
}

function resultsOf(step: Fields): Fields[] {
  return listOf(fieldsOf(step.observation).results).map(fieldsOf);
}

/** Before ATIF 1.2 a result held one reference, not a list. */
function delegationsOf(step: Fields): Fields[] {
  return resultsOf(step).flatMap(({ subagent_trajectory_ref: held }) => (held ? [held].flat().map(fieldsOf) : []));
}
