import { mechanism } from "../contract.ts";

const CHECK = /\b(test|pytest|diff|cmp|assert|check|verify|validate|sha\d+sum)\b/;
const REMOVAL = /(?:^|[;&|\n])\s*(?:sudo )?rm\s+([^;&|\n]+)/g;
const RESET = /\bgit (reset --hard|clean -\w*f|checkout (-- )?\.(\s|$))/;

const verified = new Set<string>();

export default mechanism("loop", {
  id: "keep-verified",
  purpose: "Stops, once, a command that would delete a file which the task names and a check has passed.",
  hooks: {
    afterModel({ calls }) {
      const commands = calls.map(({ args }) => String(args.command ?? ""));
      const doomed = [...verified].filter((path) => commands.some((command) => destroys(command, path)));
      if (doomed.length === 0) return undefined;
      // Some tasks want the file gone, so the model has the last word.
      for (const path of doomed) verified.delete(path);
      const text =
        `Nothing ran: that could destroy ${doomed.join(", ")}, which the task names and your check has passed. ` +
        "What is on disk at the end is what gets graded. Send it again only if the task calls for it.";
      return { type: "say", text };
    },

    stepEnd({ observations }, { task }) {
      const named = task.instruction.match(/(?:\/[\w.-]*\w)+|[\w/-]+\.[a-z]\w{0,4}\b/g) ?? [];
      for (const { call, exitCode } of observations) {
        const command = String(call.args.command ?? "");
        if (exitCode === undefined || !CHECK.test(command)) continue;
        for (const path of named.filter((name) => wordsOf(command).some((word) => isPath(word, name)))) {
          if (exitCode === 0 && !destroys(command, path)) verified.add(path);
          else verified.delete(path);
        }
      }
      return undefined;
    },
  },
});

function destroys(command: string, path: string): boolean {
  const removed = [...command.matchAll(REMOVAL)].flatMap(([, rest = ""]) => wordsOf(rest));
  const withFolders = path.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/"));
  return RESET.test(command) || removed.some((word) => withFolders.some((name) => isPath(word, name)));
}

function wordsOf(command: string): string[] {
  return command.match(/[\w./*-]+/g) ?? [];
}

/** Whether a word of a command may mean this path. Either may be relative, and the word may hold a `*`. */
function isPath(word: string, path: string): boolean {
  const tail = word.replace(/^\.\/|\/$/g, "");
  const pattern = tail.replaceAll(".", "\\.").replaceAll("*", "[^/]*");
  return path !== "" && (new RegExp(`(^|/)${pattern}$`).test(path) || tail.endsWith(`/${path}`));
}
