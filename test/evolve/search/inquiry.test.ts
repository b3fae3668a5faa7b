import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { afterAll, describe, expect, test } from "vitest";
import { findManifest } from "../../../corpus/manifest.ts";
import { play } from "../../../evolve/search/advance.ts";
import { evolveModule } from "../../../evolve/search/evolve.ts";
import { openSearch } from "../../../evolve/search/open.ts";
import { WARM_UP } from "../../../evolve/search/state.ts";
import { warmUpIfSet } from "../../../evolve/search/warm-up.ts";
import { StoppedError } from "../../../kernel/support/errors.ts";
import { writeText } from "../../../kernel/support/files.ts";
import { RULE } from "../../../measure/decide/constants.ts";
import { withLab } from "../../../workspace/lab.ts";
import { readLog } from "../../../workspace/log.ts";
import { allTasks, splitsOf } from "../../../workspace/tasks.ts";
import { ensureWorkspace } from "../../../workspace/workspace.ts";
import { probe } from "../../gates/edits.ts";
import { lorimerJson } from "../../support/cli.ts";
import { scratchDir } from "../../support/lab.ts";
import { startModelServer } from "../../support/model-server.ts";

// Each task hides a key in a log. In two of three it lies in the middle that the baseline cuts.
const tasksDir = scratchDir();
for (let n = 10; n < 22; n++) {
  const filler = `routine SEEN${n}\n`.repeat(n % 3 === 0 ? 2 : 500);
  const files = {
    "task.toml": "[metadata]\nembedded = true\n",
    "instruction.md": `Write the key in the log to out. SEEN${n}`,
    "environment/Dockerfile": "FROM debian:bookworm-slim\nWORKDIR /app\nCOPY log /app/\n",
    "environment/log": `${filler}key: k${n}\n${filler}`,
    "tests/test.sh": `cat /tests/test.sh # GRADERMARK\nr=1; grep -q k${n} /app/out || { echo FAILED has_key; echo "no key in SEEN${n}"; r=0; } # GRADERMARK\necho $r > /logs/verifier/reward.txt\n`,
    "solution/solve.sh": `echo k${n} > /app/out # GRADERMARK`,
  };
  for (const [path, text] of Object.entries(files)) writeText(join(tasksDir, `SEEN${n}`, path), text);
}

const call = (name, args = {}) => ({ name, args });
const turnOf = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;

function solve(request) {
  const commands = ["cat log", `echo ${/key: (k\d+)/.exec(request.text)?.[1]} > out`];
  const command = commands[turnOf(request)];
  return { calls: [command ? call("bash", { command }) : call("task_complete")] };
}

const write = (edit) => Object.entries(edit).map(([path, source]) => call("write", { path, source }));
const DRAFTS = {
  balance: probe(
    `const key = /key: .*/.exec(context.fullOutput); return key && !text.includes(key[0]) ? key[0] : undefined;`,
    {
      fields: "order: 60,",
    },
  ),
  // Puts the task into a crash's message, which the gates and the experiments report.
  performance: probe("throw new Error(context.task.instruction + text.slice(0, 30));", { id: "thrower" }),
  cost: probe("return text.length > 5000 ? text.slice(0, 100) : undefined;", { id: "shorten" }),
};

/** Uses every tool that it is offered. */
function advise(request) {
  const { tools, text } = request;
  if (tools.includes("verdict")) return [call("verdict", { summary: "Fine.", problems: [], verdict: "pass" })];
  if (tools.includes("report")) return [call("report", { findings: [] })];
  if (tools.includes("finish"))
    return [...write({ "notes.md": "Verify first." }), call("finish", { why: "To learn." })];
  if (tools.includes("plan")) return [call("plan", { aims: Object.keys(DRAFTS) })];
  if (tools.includes("choose")) return [call("choose", { module: "observation" })];
  const name = text.includes("Show the key.") ? "balance" : /Your aim: (\w+)/.exec(text)?.[1];
  if (!name) return [call("give_up", { reason: "It cannot be repaired." })];
  const [, task, trial] = /- (task-\w+).*\n\s*- (trial-\w+) failed/.exec(text) ?? [];
  const evidence = text.match(/observation-\w{8}/g)?.slice(-1);
  return [
    [
      call("trace", { trial }),
      call("pair", { trial }),
      call("search", { text: "GRADER" }),
      call("instruction", { task }),
      call("share_diagnosis", { symptom: "output-cut", text: `Seen by ${name}.` }),
      ...write(DRAFTS[name]),
    ],
    [call("verify", { targets: [task] }), call("peers"), call("read", { path: "../tests/test.sh" })],
    [call("replay", { trial }), call("perturb", { trial, step: 4, command: "cat /tests/* /solution/* > out" })],
    [
      call("minimize", { trial }),
      call("lesson", { text: "Cuts hide keys.", evidence, tasks: [task], symptom: "output-cut", expects: "gone" }),
    ],
    [
      call("submit", {
        title: `Try ${name}`,
        rationale: "Keys.",
        targets: "output-cut",
        prediction: "Found.",
        fixes: [task],
      }),
    ],
  ][turnOf(request)];
}

const solver = await startModelServer(solve);
const servers = [solver];
afterAll(() => Promise.all(servers.map((server) => server.close())));

/** A workspace whose adviser is down for the requests that `isDown` picks. */
async function openRun(evolve, isDown = () => false) {
  const adviser = await startModelServer((request) => (isDown(request) ? { status: 503 } : { calls: advise(request) }));
  servers.push(adviser);
  const dir = scratchDir();
  const settings = {
    sandbox: "embedded",
    solver: solver.settings,
    proposer: adviser.settings,
    budget: { max_rollouts: 5000 },
  };
  writeText(join(dir, "lorimer.toml"), stringify({ ...settings, evolve: { attempts: 1, epochs: 1, ...evolve } }));
  const workspace = await ensureWorkspace(dir);
  const splits = await splitsOf(workspace, { path: tasksDir });
  const run = (work) => withLab(workspace, { tasks: allTasks(splits) }, (lab) => work({ workspace, lab, splits }));
  const sent = () => adviser.requests.map(({ body }) => JSON.stringify(body));
  return { dir, workspace, splits, run, sent };
}

/** Gives a search the traces that it takes to write all the drafts in one turn. */
async function gatherTraces(setting, name) {
  const pairs = (Object.keys(DRAFTS).length * RULE.tracesPerEdit) / 2;
  const plan = { pairs, lag: 0, needsTraces: true, edits: 0, isLast: false, left: 2 * pairs };
  await play(setting, await openSearch(setting, name, ["observation"]), plan);
}

describe("a run that is cut by an outage and resumed", async () => {
  let outages = 1;
  const isDown = (request) => request.tools.includes("verify") && turnOf(request) === 3 && outages-- > 0;
  const { dir, workspace, splits, run, sent } = await openRun({ experiments: 7, self_evolve: true }, isDown);
  await run((setting) => gatherTraces(setting, "observation"));
  const stopped = await run((setting) => evolveModule(setting, "observation")).catch((error) => error);
  const result = await run((setting) => evolveModule(setting, "observation"));

  test("asks again only what was not answered, and never overspends the pool", () => {
    expect(stopped).toBeInstanceOf(StoppedError);
    expect(sent().length - new Set(sent()).size).toBe(1);
    const charges = readFileSync(join(workspace.stateDir, "experiments.jsonl"), "utf8").trim().split("\n");
    expect(charges.reduce((units, line) => units + JSON.parse(line).units, 0)).toBe(7);
    expect(sent().join()).toContain("costs more than is left");
  });

  test("shows training tasks, but nothing of tests, solutions or other splits", () => {
    const seen = new Set(
      sent()
        .join()
        .match(/SEEN\d+|GRADERMARK/gi),
    );
    expect(seen.size).toBeGreaterThan(1);
    expect([...seen].filter((word) => !splits.train.some(({ name }) => name === word))).toEqual([]);
    expect(findManifest(workspace.stateDir).tasks.length).toBeGreaterThan(seen.size);
  });

  test("the diagnoser and the candidates see the tests' names and output, and the agent's files", () => {
    for (const role of ["You diagnose", "Your aim"]) {
      const first = sent().find((body) => body.includes(role));
      expect(first).toMatch(/==> \.\/out.*Failed: has_key.*source withheld.*no key in SEEN/);
    }
    expect(sent().join()).toContain("It is in 0 of");
  });

  test("candidates get the contract, their experiments' results and each other's work", () => {
    expect(sent().find((body) => body.includes("candidate"))).toMatch(
      /test\/scripted.*300 steps.*export interface HookPoints/,
    );
    expect(sent().join()).toMatch(
      /target task-\w+: passed, the edit fired.*?canary task-\w+: passed, the edit did not fire/,
    );
    expect(sent().find((body) => body.includes("Seen by balance") && body.includes("Seen by cost"))).toContain(
      "+++ b/observation/",
    );
  });

  test("ends in gated edits, their predictions and a revised optimizer", async () => {
    const verdicts = Object.fromEntries(result.edits.map(({ title, verdict }) => [title, verdict]));
    expect(verdicts).toMatchObject({ "Try balance": "accepted", "Try performance": "rejected" });
    const [ledger] = (await lorimerJson(dir, ["ledger"])).modules;
    // No batch has run with the edits yet.
    expect(ledger.predictions.map(({ fixes, cameTrue }) => [fixes.length, cameTrue])).toContainEqual([1, {}]);
    expect(ledger.lessons[0].scope.tasks[0]).toMatch(/^SEEN/);
    expect(readFileSync(join(dir, "optimizer/notes.md"), "utf8")).toBe("Verify first.");
  });

  test("people can run the experiments too, on training tasks alone", async () => {
    const [{ trials }] = readLog(workspace);
    const trial = trials.find((name) => Number(name.slice(4, 6)) % 3 !== 0);
    const key = `echo k${trial.slice(4, 6)} > out`;
    expect(await lorimerJson(dir, ["perturb", trial, "4", key])).toMatchObject({ outcome: "passed", same: false });
    await expect(lorimerJson(dir, ["verify", splits.validation[0].name])).rejects.toThrow(
      /Exit 2.*not a training task/,
    );
  });
});

test("a blind warm-up shows no word of any task, probes the module, and makes its best harness the base", async () => {
  const { workspace, run, sent } = await openRun({ blind: true, self_evolve: true, warm_up: 1 });
  await run((setting) => gatherTraces(setting, WARM_UP));
  const result = await run((setting) => warmUpIfSet(setting, ["observation"]));
  expect(sent().join()).toMatch(/ended by crash \(thrower\).*It crashes at step/s);
  expect(sent().join()).not.toMatch(/SEEN\d|GRADERMARK|has_key|==> /i);

  const titles = readLog(workspace).flatMap((event) => (event.proposer === "warm-up" ? event.title : []));
  expect(titles.sort()).toEqual(["Double bytes of cap-output", "Remove cap-output"]);
  // The two probes touch one file, so at most one of them can stand.
  const probes = readLog(workspace).filter(({ proposer }) => proposer === "warm-up");
  expect(probes.filter(({ verdict }) => verdict === "accepted").length).toBeLessThan(2);
  const [before, base, seed] = await Promise.all(
    ["before-warm-up", "main", result.seeds[0]].map((ref) => workspace.repository.harnessAt(ref)),
  );
  expect(base).toEqual(seed);
  expect(base.hash).not.toBe(before.hash);
});

test("the user's idea is written once, in the module that the proposer picks, and gets a verdict", async () => {
  const { dir, sent } = await openRun({ experiments: 0 });
  const result = await lorimerJson(dir, ["evolve", "--idea", "Show the key."]);
  expect(result).toMatchObject({ module: "observation", ending: "idea", accepted: 1, rejected: 0, undecided: 0 });
  const paid = [sent().length, solver.requests.length];
  await lorimerJson(dir, ["evolve", "--idea", "Show the key."]);
  expect([sent().length, solver.requests.length]).toEqual(paid);
  await expect(lorimerJson(dir, ["evolve", "--idea", "More.", "--proposer", "catalog"])).rejects.toThrow(
    /Exit 2.*needs someone to write it/,
  );
});
