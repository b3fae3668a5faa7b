import { z } from "zod";
import { type Assessment, rejection } from "../../corpus/validate/assessments.ts";
import { missingPart } from "../../corpus/validate/complete.ts";
import { Runs } from "../../corpus/validate/runs.ts";
import { type Validator, validateTask } from "../../corpus/validate/validate.ts";
import { type ModelTool, modelTool } from "../../kernel/model/converse.ts";
import { InputError } from "../../kernel/support/errors.ts";
import type { Task } from "../../kernel/task/task.ts";
import {
  type Draft,
  type DraftFile,
  fits,
  headOf,
  isPlainPath,
  saveDraft,
  sizeOf,
  textFile,
  textOf,
} from "../draft.ts";

const MAX_SUBMISSIONS = 4;
const PAGE_CHARACTERS = 12_000;
const LISTED_FILES = 150;

/** A draft in a writer's hands. It is kept in memory, and no path that a writer names is ever opened on the host. */
export interface Desk {
  validator: Validator;
  /** Where the draft is put for its trials. */
  dir: string;
  draft: Draft;
  /** The paths that the writer may read, and those that it may change. */
  readable: RegExp;
  writable: RegExp;
  /** The writable paths, in words. */
  scope: string;
  /** Puts the last touches to the draft before it is validated. Gives what is missing, if anything is. */
  finish(): string | undefined;
  /** Whether an assessment ends the writer's work. Any other goes back to it, to repair the draft. */
  isFinal(assessment: Assessment): boolean;
}

export function deskTools(desk: Desk): ModelTool<Assessment>[] {
  const path = z.string().describe("Relative to the task's folder, such as tests/test.sh.");
  let submissions = 0;
  return [
    modelTool(
      "read",
      "Shows part of a file, or lists a folder.",
      z.object({ path, offset: z.int().min(0).default(0) }),
      (args) => read(desk, args.path, args.offset),
    ),
    modelTool("write", "Creates or replaces a file.", z.object({ path, text: z.string() }), (args) =>
      write(desk, args.path, args.text),
    ),
    modelTool(
      "edit",
      "Replaces the one place where `old` stands in a file.",
      z.object({ path, old: z.string().min(1), new: z.string() }),
      (args) => {
        const parts = textOf(desk.readable.test(args.path) ? desk.draft.get(args.path) : undefined).split(args.old);
        return parts.length === 2
          ? write(desk, args.path, parts.join(args.new))
          : `That text is in the file ${parts.length - 1} times, not once.`;
      },
    ),
    modelTool(
      "move",
      "Moves a file or folder. With no `to`, removes it.",
      z.object({ path, to: path.optional() }),
      (args) => move(desk, args.path, args.to),
    ),
    modelTool(
      "run",
      "Runs a bash script in a fresh sandbox of the task's environment. Nothing that it changes is kept.",
      z.object({ script: z.string() }),
      (args) => run(desk, args.script),
    ),
    modelTool("submit", "Validates the work. If it is rejected, you are told why.", z.object({}), async () => {
      const assessment = await submit(desk);
      if (desk.isFinal(assessment) || ++submissions >= MAX_SUBMISSIONS) return { answer: assessment };
      return [
        `Rejected (${assessment.flaw ?? assessment.status}): ${assessment.reason}`,
        assessment.output,
        "Repair it and submit again.",
      ]
        .filter(Boolean)
        .join("\n");
    }),
  ];
}

/** The files under a folder with their sizes, nearest the top first. */
export function listing({ draft, readable }: Desk, folder: string = ""): string {
  const depth = (path: string): number => path.split("/").length;
  const files = within(draft, folder)
    .filter(([path]) => readable.test(path))
    .sort(([a], [b]) => depth(a) - depth(b) || (a < b ? -1 : 1));
  const rows = files.slice(0, LISTED_FILES).map(([path, file]) => `${path} (${sizeOf(file)} bytes)`);
  return [...rows, ...(files.length > rows.length ? [`and ${files.length - rows.length} more`] : [])].join("\n");
}

export function read(desk: Desk, path: string, offset: number = 0, length: number = PAGE_CHARACTERS): string {
  const file = desk.readable.test(path) ? desk.draft.get(path) : undefined;
  if (!file) return listing(desk, path) || `There is no ${path}.`;
  if (!fits(file) || headOf(file, 4096).includes(0))
    return "This file is too large, or not text. Look into it with `run`.";
  const text = textOf(file);
  const rest = text.length - offset - length;
  return (
    text.slice(offset, offset + length) +
    (rest > 0 ? `\n[${rest} more characters, from offset ${offset + length}]` : "")
  );
}

function write(desk: Desk, path: string, text: string): string {
  const refusal = refusalOf(desk, path);
  if (!refusal) desk.draft.set(path, textFile(text));
  return refusal ?? "Written.";
}

function move(desk: Desk, from: string, to?: string): string {
  const files = within(desk.draft, from).filter(([path]) => desk.writable.test(path));
  if (files.length === 0) return `There is no ${from} among ${desk.scope}.`;
  const target = (path: string): string => trimmed(to ?? "") + path.slice(trimmed(from).length);
  const refusal = to !== undefined && files.map(([path]) => refusalOf(desk, target(path))).find(Boolean);
  if (refusal) return refusal;
  // A link that left the build context would be followed on the host.
  const moved = to === undefined ? [] : files.filter(([, file]) => file.type !== "link");
  for (const [path] of files) desk.draft.delete(path);
  for (const [path, file] of moved) desk.draft.set(target(path), file);
  return "Done.";
}

function refusalOf({ draft, writable, scope }: Desk, path: string): string | undefined {
  if (!isPlainPath(path) || path.length > 500 || !writable.test(path))
    return `${path} is refused. You may write only ${scope}.`;
  const lower = path.toLowerCase();
  const clash = [...draft.keys()].find((other) => {
    const name = other.toLowerCase();
    return other !== path && (name === lower || name.startsWith(`${lower}/`) || lower.startsWith(`${name}/`));
  });
  return clash && `${path} clashes with ${clash}.`;
}

async function run({ validator, dir, draft }: Desk, script: string): Promise<string> {
  // Only the environment matters, and the tests may be unwritten or slow.
  const bare: Draft = new Map([
    ...[...draft].filter(([path]) => /^(environment\/|task\.toml$)/.test(path)),
    ["instruction.md", textFile("Look around.\n")],
    ["tests/test.sh", textFile("#!/bin/bash\necho 0 > /logs/verifier/reward.txt\n")],
  ]);
  const task = saved(validator, dir, bare);
  if (typeof task === "string") return task;
  const missing = missingPart({ ...task, metadata: {} });
  if (missing) return `${missing.reason}`;
  const { fault, scriptOutput, timedOut } = await new Runs(validator.lab, validator.corpus, task).probe(script, 300);
  if (fault && !scriptOutput) return fault.message;
  const cut = scriptOutput.length > PAGE_CHARACTERS ? "\n[The rest is cut.]" : "";
  return `${scriptOutput.slice(0, PAGE_CHARACTERS) || "It printed nothing."}${cut}${timedOut ? "\n[It timed out.]" : ""}`;
}

async function submit({ validator, dir, draft, finish }: Desk): Promise<Assessment> {
  const task = finish() ?? saved(validator, dir, draft);
  return typeof task === "string" ? rejection("incomplete", task) : validateTask(validator, task);
}

/** Gives the reason if the draft cannot be read as a task, or cannot run here. */
function saved({ lab }: Validator, dir: string, draft: Draft): Task | string {
  try {
    const task = saveDraft(dir, draft);
    lab.refuseUnsupported([task]);
    return task;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message.replaceAll(`${dir}/`, "").replace(/ Leave such tasks out.*/, "");
  }
}

function within(draft: Draft, folder: string): [string, DraftFile][] {
  const name = trimmed(folder);
  return [...draft].filter(([path]) => name === "" || path === name || path.startsWith(`${name}/`));
}

function trimmed(path: string): string {
  return path.replace(/^\.$|(?<!\/)\/+$/, "");
}
