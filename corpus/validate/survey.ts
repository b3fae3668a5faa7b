import { posix } from "node:path";
import { groupBy } from "../../kernel/support/collections.ts";
import { readText } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { RUN_REFERENCE, type Run } from "./runs.ts";
import { mentions, pathsIn, shellWord, type Texts } from "./text.ts";

/** What the reference solution does to its sandbox. */
export interface Survey {
  /** The files that it wrote, outside the system's folders. */
  written: Written[];
  /** Those of them that the task is about: the ones that it names, else the ones that were there before. */
  results: Written[];
  /** Paths in the working directory that the instruction names and that are not there even afterwards. */
  absent: string[];
  /** Files from the image that hold the solution's script or patch. */
  solutionCopies: string[];
  /** It left a process running, which may go on working whatever happens to the files. */
  hasService: boolean;
}

export interface Written {
  path: string;
  isNew: boolean;
  isEmpty: boolean;
  /** Left out if the file is long. */
  text?: string;
  /** Files from the image with the same content. */
  twins: string[];
  /** Lines from the image, as `path:line`, that hold this file's one line and a word such as "answer". */
  sightings: string[];
  /** The git repository holds this content in a commit that is not behind HEAD. */
  isInLaterCommit: boolean;
}

/** A probe that runs the reference solution and reports on it. */
export function surveyScript({ instruction }: Texts): string {
  return [
    `reference() { ${RUN_REFERENCE}; }`,
    `named=(${pathsIn(instruction).map(shellWord).join(" ")})`,
    readText(packagePath("corpus/validate/survey.sh")),
  ].join("\n");
}

/** Gives `undefined` if the probe did not get to its end. */
export function readSurvey({ scriptOutput }: Run, { instruction, tests }: Texts): Survey | undefined {
  const rows = [...scriptOutput.matchAll(/^@@\t(\w+)\t([^\t\n]*)\t(.*)$/gm)];
  const facts = groupBy(rows, ([, kind]) => kind);
  if (!facts.has("end")) return undefined;
  const pathsOf = (kind: string): string[] => (facts.get(kind) ?? []).map(([, , path = ""]) => path);
  const about = (kind: string, path: string): string[] =>
    (facts.get(kind) ?? []).flatMap(([, , subject, value = ""]) => (subject === path ? [value] : []));
  const written = pathsOf("written").map(
    (path): Written => ({
      path,
      isNew: about("old", path).length === 0,
      isEmpty: about("empty", path).length > 0,
      text: about("text", path).map((encoded) => Buffer.from(encoded, "base64").toString())[0],
      twins: about("twin", path),
      sightings: about("sighting", path),
      isInLaterCommit: about("later", path).length > 0,
    }),
  );
  const named = written.filter(({ path }) => mentions(instruction, path) || mentions(tests, path));
  return {
    written,
    results: named.length > 0 ? named : written.filter(({ isNew }) => !isNew),
    absent: pathsOf("absent").map((path) => posix.normalize(path)),
    solutionCopies: (facts.get("twin") ?? []).flatMap(([, , of, twin = ""]) =>
      of?.startsWith("/solution/") ? [twin] : [],
    ),
    hasService: facts.has("service"),
  };
}
