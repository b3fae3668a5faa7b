import type { Command } from "commander";
import { addExample, positiveInteger } from "../options.ts";

export default function declareSearch(program: Command): void {
  const command = program
    .command("search")
    .description("find steps and trials that are like a text")
    .argument("<text...>", "words, a command or an error")
    .option("-l, --limit <count>", "the most steps, and the most trials, to show", positiveInteger, 10)
    .action(async (words: string[]) => (await import("../actions/search.ts")).search(command, words.join(" ")));
  addExample(command, 'lorimer search "event not found"');
}
