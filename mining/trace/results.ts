import { type Fields, fieldsOf, listOf, numberOf, stringOf } from "./loose.ts";
import { matchingLine, type Step } from "./trace.ts";

/** What came of one call. */
export interface Result extends Pick<Step, "exitCode" | "running" | "hiddenBytes" | "refused"> {
  text: string;
  /** The line in which the harness says that it could not read the call. */
  complaint?: string;
}

/** ATIF has no fields for these, so each agent writes them in the result's text. */
const EXIT_CODE =
  /(?:<returncode>|"(?:returncode|exit_code)": ?|^Exit [cC]ode:? |exited with code |(?:completed|finished) with exit code )(-?\d+)/m;
const RUNNING = /^(?:Process running with session|Command still running|\[The command has no new output after)/m;
const NOT_UNDERSTOOD =
  /^(?:Previous response had parsing errors|No tool calls found|Tool call error|Format error|unsupported call|Missing required (?:parameter|argument)|Validation failed for tool|Tool \S+ (?:is not registered|not found))|InputValidationError|No such tool available|provide EXACTLY ONE action|failed to parse function arguments/m;
/** Harbor appends a second copy of a Claude Code result, which the model never saw. */
const APPENDIX = /\n\n\[(?:stdout|stderr|exit_code|metadata)\]/;

export function resultOf(result: Fields): Result {
  const extra = fieldsOf(result.extra);
  const content = contentOf(result.content).trimEnd();
  const bytes = numberOf(extra.output_bytes);
  if (bytes !== undefined || extra.refused) {
    const hiddenBytes = Math.max(0, (bytes ?? 0) - Buffer.byteLength(content));
    return {
      text: content,
      exitCode: numberOf(extra.exit_code),
      running: extra.running === true,
      hiddenBytes,
      refused: Boolean(extra.refused),
    };
  }
  const text = content.split(APPENDIX, 1)[0] ?? "";
  const edges = text.length > 500 ? `${text.slice(0, 200)}\n${text.slice(-300)}` : text;
  const written = EXIT_CODE.exec(edges)?.[1];
  const exitCode = numberOf(extra.exit_code) ?? (written === undefined ? undefined : Number(written));
  return {
    text,
    exitCode,
    running: RUNNING.test(edges),
    hiddenBytes: 0,
    refused: false,
    complaint: exitCode === undefined ? complaintIn(text) : undefined,
  };
}

export function complaintIn(text: string): string | undefined {
  return matchingLine(text.slice(0, 200), NOT_UNDERSTOOD);
}

/** A message or a result, which may come in parts. */
export function contentOf(value: unknown): string {
  if (typeof value === "string") return value;
  return listOf(value)
    .map(fieldsOf)
    .map((part) => (typeof part.text === "string" ? part.text : `[${stringOf(part.type) ?? "attachment"}]`))
    .join("\n");
}
