import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { buildProgram } from "../../cli/program.ts";
import { describeEvent } from "../../cli/terminal/events.ts";
import { quoted, typed, withSameFlags } from "../../cli/terminal/hints.ts";
import { moduleName } from "../../cli/terminal/options.ts";
import { table } from "../../cli/terminal/output.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { writeStarterTasks } from "../../sim/write.ts";
import { readConfig } from "../../workspace/config.ts";
import { lorimer } from "../support/cli.ts";
import { scratchDir } from "../support/lab.ts";

const leaves = (command: Command): Command[] =>
  command.commands.length ? command.commands.flatMap(leaves) : [command];

function configOf(text: string) {
  const path = join(scratchDir(), "lorimer.toml");
  writeFileSync(path, text);
  return readConfig(path);
}

test("every command's help has an example of it, with flags that it takes", () => {
  const program = buildProgram();
  for (const command of leaves(program)) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const examples = help.split("Example:")[1] ?? "";
    expect(examples, command.name()).toContain(` ${command.name()}`);
    const known = [...program.options, ...command.options].flatMap(({ short, long }) => [short, long]);
    expect(known, command.name()).toEqual(expect.arrayContaining(examples.match(/(?<= )--?[a-z][a-z-]*/gi) ?? []));
  }
});

test.each([
  ["Agent-Loop", "loop"],
  ["TOOL_USE", "tools"],
  ["Observation Management", "observation"],
  ["context-management", "context"],
  ["task completion_detection", "completion"],
  ["Tools", "tools"],
])("%s is the module %s", (typed, module) => expect(moduleName(typed)).toBe(module));

test("a mistyped module, flag or command gets a suggestion", async () => {
  const cases = { observation: "evolve obsrevation", "--max-usd": "run --max-used 3", report: "reprot" };
  for (const [meant, words] of Object.entries(cases)) {
    const { stderr, exitCode } = await lorimer(scratchDir(), words.split(" "));
    expect([stderr, exitCode]).toEqual([expect.stringContaining(`Did you mean ${meant}?`), 2]);
  }
  expect(() => moduleName("constructor")).toThrow(/^The modules are/);
});

test.each([
  ["concurency = 2", "concurency at the top level. Did you mean concurrency?"],
  ["[budget]\nMax-USD = 2", "Did you mean max_usd?"],
  ["max_usd = 2", "Did you mean max_usd, under [budget]?"],
  ["[budget]\nconcurrency = 2", "Did you mean concurrency, at the top level?"],
  ['[solver]\nnmae = "sim"', "nmae under [solver]. Did you mean name?"],
  ['[embedding]\ntype = "hashing"\ndimension = 64', "Did you mean dimensions?"],
  ["[reward]\nzzzzzzzz = 1", "The keys there are key, threshold."],
])("the setting %j gets a suggestion", (text, message) => expect(() => configOf(text)).toThrow(message));

test("settings read the same as Windows saves them", () => {
  const clean = 'concurrency = 2\n[solver]\nname = "sim"\n[evolve]\nproposer_command = """a\nb"""\n';
  expect(configOf(`\ufeff\r\n${clean.replaceAll("\n", "\r\n")}\r\n`)).toEqual(configOf(clean));
});

test("the Next line runs as printed, with its workspace and flags, and a pipe gets no escape code", async () => {
  const [dir, tasks] = [join(scratchDir(), "l'été $HOME"), join(scratchDir(), "mes tâches")];
  writeStarterTasks(tasks, { perFamily: 1 });
  await lorimer(dir, ["init"]);
  const doctor = await lorimer(dir, ["doctor", "-m", "sim", "-p", tasks, "--max-rollouts", "500"]);
  const shell = `lorimer() { ${quoted(process.execPath)} ${quoted(packagePath("dist/cli/main.js"))} "$@"; }`;
  const plan = await execa("sh", ["-c", `${shell}; ${doctor.stdout.split("Next: ")[1]} --no-pilot`], { all: true });
  expect(plan.stdout).toMatch(/Caps: 500 rollouts.*Next: lorimer -C .* evolve observation -p .* -m sim/s);
  expect(readFileSync(join(dir, ".lorimer/splits.json"), "utf8")).toContain("mes tâches");
  expect(doctor.stdout + doctor.stderr + plan.all).not.toMatch(/(?!\n)\p{Cc}/u);
});

/** util-linux's `script` gives a command a real terminal. */
const terminalTest = test.runIf(process.platform === "linux");

async function inTerminal(expression: string, env: object = {}) {
  const code = `import(${JSON.stringify(packagePath("dist/cli/terminal/output.js"))}).then(({ say, show, styled }) => (${expression}))`;
  const options = { extendEnv: false, env: { PATH: process.env.PATH, TERM: "xterm-256color", ...env } };
  return (await execa("script", ["-qec", `${quoted(process.execPath)} -e ${quoted(code)}`, "/dev/null"], options))
    .stdout;
}

terminalTest("a terminal gets colour, unless NO_COLOR is set", async () => {
  const red = 'say([styled("red", "word")])';
  expect(await inTerminal(red)).toContain("\x1b[31mword");
  expect(await inTerminal(red, { NO_COLOR: "1" })).not.toContain("[31m");
  expect((await inTerminal(red, { TERM: "dumb" })).trim()).toBe("word");
});

terminalTest("a result replaces the live line", async () => {
  const result = 'show({ optsWithGlobals: () => ({}) }, {}, ["result"])';
  expect(await inTerminal(`process.stderr.write("1 of 2"), ${result}`)).toContain("1 of 2\r\x1b[Kresult");
});

test("a message's commands name the workspace, and a bad argument is echoed as text", async () => {
  const dir = join(scratchDir(), "lorimer init.d/l'été");
  const { stderr } = await lorimer(dir, ["status"]);
  expect(stderr).toContain(`Run lorimer -C ${quoted(dir)} init`);
  expect(stderr).toContain(`${dir} has no`);
  expect((await lorimer(dir, ["run", "-k", "\x1b[2J"])).stderr).toContain("'␛[2J' is invalid");
});

test("any flags of a command survive its Next line and a shell", async () => {
  const parsed = (args: string[]) => {
    const program = buildProgram();
    const evolve = program.commands.find((command) => command.name() === "evolve").action(() => {});
    program.parse(args, { from: "user" });
    return evolve;
  };
  const word = fc.string({ unit: fc.constantFrom(..."a é'\"$`\\*~#;!=\n"), minLength: 1 });
  for (const [dir, glob, agent] of fc.sample(fc.tuple(word, word, word), { seed: 1, numRuns: 20 })) {
    const flags = [
      "-x",
      glob,
      "-x",
      agent,
      "--proposer-command",
      agent,
      "--blind",
      "--max-tokens",
      "5M",
      "--deadline",
      "8h",
    ];
    const first = parsed(["-C", dir, "evolve", "--all", ...flags]);
    const line = typed(first, withSameFlags(first, "evolve --all"));
    const { stdout } = await execa("sh", ["-c", `lorimer() { printf '%s\\0' "$@"; }; ${line}`]);
    expect(parsed(stdout.split("\0").slice(0, -1)).optsWithGlobals()).toEqual(first.optsWithGlobals());
  }
});

test("a model's title or reason cannot pass for another line", () => {
  const forged = "x\naccepted y";
  const gates = [{ gate: "review", passed: false, reasons: [forged] }];
  const lines = describeEvent({ type: "edit", id: "a", title: forged, verdict: "rejected", gates });
  expect(JSON.stringify([lines, table([[forged]])])).not.toContain("\\n");
});

test.runIf(process.platform === "linux")("a result that cannot be written is no success", async () => {
  const main = `${quoted(process.execPath)} ${quoted(packagePath("dist/cli/main.js"))}`;
  const tasks = writeStarterTasks(scratchDir(), { perFamily: 1, families: ["upper-case"] });
  const full = await execa("sh", ["-c", `${main} corpus list ${quoted(tasks[0])} > /dev/full`], { reject: false });
  expect(full).toMatchObject({ exitCode: 3, stderr: expect.stringMatching(/could not be written: ENOSPC/) });
});

test("--version prints the package's", async () => {
  const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  expect(await lorimer(scratchDir(), ["--version"])).toMatchObject({ stdout: version, exitCode: 0 });
});
