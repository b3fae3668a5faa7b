export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export const withoutLinks = (text: string): string => text.replace(/https?:\/\/\S+/g, "");

export const wordsOf = (text: string): string[] =>
  withoutLinks(text)
    .split(/[\s`'"(),;]+/)
    .map((word) => word.replace(/[.:!?/]+$/, ""));

/** The first fenced block of a reply, closed or not, or else the whole reply. */
export function fenced(reply: string): string {
  const text = reply.replace(/<think>[\s\S]*?<\/think>/g, "").trim();
  return /```(?:[\w-]*[ \t]*\n)?([\s\S]*?)(?:```|$)/.exec(text)?.[1] ?? text;
}

export interface Budget {
  tries: number;
  agree: number;
  temperature: number;
  /** As `Date.now()` counts. */
  deadline: number;
}
