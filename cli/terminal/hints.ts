import type { Command } from "commander";

// Commands that the output suggests. Each must run as it is printed.

/** Not `queue`, whose URL may hold a password. */
const CARRIED = new Set([
  ...["path", "dataset", "registry", "include", "exclude"],
  ...["model", "baseUrl", "protocol", "proposer", "proposerBaseUrl", "proposerCommand", "proposerEnv", "proposerRead"],
  ...["env", "concurrency", "allowEnv", "maxSteps", "maxUsd", "maxTokens", "maxRollouts", "deadline"],
  ...["batch", "experiments", "blind", "selfEvolve", "optimizer"],
]);

/** The closing line. Each choice is a whole command, less `lorimer`. */
export function next(command: Command, ...choices: string[]): string {
  return `Next: ${choices.map((choice) => typed(command, choice)).join(", or ")}`;
}

/** A command as the user would type it for the same workspace. */
export function typed(
  command: Command,
  words: string,
  workspace: string = command.optsWithGlobals().workspace,
): string {
  return `lorimer ${workspace === "." ? "" : `-C ${quoted(workspace)} `}${words}`;
}

/** Adds the workspace to each command that a message names, since the code that words it knows of no `-C`. */
export function addressed(command: Command, message: string): string {
  const names = programOf(command).commands.map((known) => known.name());
  const mention = new RegExp(`(?<![\\w/.-])lorimer (${names.join("|")})(?![\\w/-])`, "g");
  return message.replace(mention, (_, name: string) => typed(command, name));
}

/** `words`, with the settings that this command was given and that the next one needs again, since flags are not stored. */
export function withSameFlags(command: Command, words: string): string {
  const target = programOf(command).commands.find((known) => known.name() === words.split(" ")[0]);
  const flags = (target?.options ?? []).flatMap((option) => {
    const [name, flag] = [option.attributeName(), option.short ?? option.long];
    if (!CARRIED.has(name) || command.getOptionValueSource(name) !== "cli") return [];
    return [command.getOptionValue(name)].flat().map((value) => {
      return value === true ? flag : `${flag} ${quoted(value instanceof Date ? value.toISOString() : `${value}`)}`;
    });
  });
  return [words, ...flags].join(" ");
}

/** A path or name as one word of a shell command. */
export function quoted(word: string): string {
  return /^[\p{L}\p{N}_./:@=+-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function programOf(command: Command): Command {
  return command.parent ? programOf(command.parent) : command;
}
