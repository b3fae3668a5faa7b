import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { NO_ACCESS } from "../../../adapters/confine/access.ts";
import { commandProposer } from "../../../evolve/propose/command.ts";
import { modelProposer } from "../../../evolve/propose/model.ts";
import { staticGate } from "../../../gates/static.ts";
import { baselineHarness } from "../../../kernel/harness/harness.ts";
import { InputError, StoppedError } from "../../../kernel/support/errors.ts";
import { probe } from "../../gates/edits.ts";
import { scratchDir, scriptedModel } from "../../support/lab.ts";

const harness = baselineHarness();
const brief = { module: "observation", harness, findings: [], tried: [], wanted: 1, round: 1 };
const path = "observation/probe.ts";

describe("the model proposer", () => {
  const stated = { title: "Mark outputs", rationale: "Why not.", targets: "other", prediction: "More passes." };
  const calling = (...calls) => scriptedModel((_, turn) => ({ name: calls[turn][0], args: calls[turn][1] }));
  const answers = ({ requests }) =>
    requests.at(-1).messages.flatMap((message) => (message.role === "tool" ? message.text : []));

  test("cannot leave its module or submit a draft that does not check", async () => {
    const model = calling(
      ["read", { path: "../../package.json" }],
      ["write", { path: "loop/ask-again.ts", source: "" }],
      ["remove", { path: "tools/terminal.ts" }],
      ["write", { path, source: probe("return 1;")[path] }],
      ["submit", stated],
      ["replace", { path, old: "return 1;", new: `return "$&";` }],
      ["submit", stated],
    );
    expect(await modelProposer(model).propose(brief)).toMatchObject([
      { title: "Mark outputs", edit: probe(`return "$&";`) },
    ]);
    const refusals = [/No such file/, /outside/, /outside/, /Done/, /type error/, /Done/];
    expect(answers(model)).toEqual(refusals.map((pattern) => expect.stringMatching(pattern)));
  });

  test("repairs from a gate's reasons, starting from the stopped edit", async () => {
    const model = calling(["replace", { path, old: "return text;", new: "return text.trim();" }], ["submit", stated]);
    const repaired = await modelProposer(model).repair(brief, { ...stated, edit: probe("return text;") }, [
      "It never fires.",
    ]);
    expect(repaired.edit).toEqual(probe("return text.trim();"));
    expect(model.requests[0].messages[1].text).toContain("It never fires.");
  });

  test("proposes nothing when it gives up or only talks", async () => {
    expect(await modelProposer(calling(["give_up", { reason: "No idea." }])).propose(brief)).toEqual([]);
    expect(await modelProposer(scriptedModel(() => "Hmm.")).propose(brief)).toEqual([]);
  });
});

describe("the command proposer", () => {
  test("gets the module, the contract and the brief, and is not run twice for one brief", async () => {
    const dir = scratchDir();
    writeFileSync(join(dir, "probe.ts"), `\ufeff${probe(`return "!";`)[path].replaceAll("\n", "\r\n")}`);
    const command = `seen=$(find . -type f ! -path "./others/*" | sort | xargs); cmp - BRIEF.md && cp '${dir}/probe.ts' observation &&
      rm observation/exit-status.ts && printf '# Mark outputs\\n\\n%s' "$seen" > PROPOSAL.md`;
    const edit = { ...probe(`return "!";`), "observation/exit-status.ts": null };
    const rationale =
      "./BRIEF.md ./check ./contract.ts ./observation/cap-output.ts ./observation/exit-status.ts ./open ./search";
    // Without the file, a second run would fail.
    for (const readable of [[join(dir, "probe.ts")], []]) {
      expect(await commandProposer(command, dir).propose({ ...brief, access: { ...NO_ACCESS, readable } })).toEqual([
        { module: "observation", author: "command", tasksRead: [], title: "Mark outputs", rationale, edit },
      ]);
    }
  });

  test("what it writes for another module is stopped by the static gate", async () => {
    const [{ edit }] = await commandProposer("mkdir loop; echo > loop/new.ts").propose(brief);
    expect((await staticGate({ parent: harness, edit, module: "observation", tasks: [] })).reasons[0]).toMatch(
      /outside/,
    );
  });

  test("no change is no proposal, a missing program is bad input, and a failure can be resumed", async () => {
    expect(await commandProposer("true").propose(brief)).toEqual([]);
    await expect(commandProposer("./absent.sh").propose(brief)).rejects.toThrow(InputError);
    await expect(commandProposer("echo rate limit >&2; exit 1").propose(brief)).rejects.toThrow(
      new StoppedError(
        "--proposer-command failed (exit status 1). rate limit\n" +
          "It gets only the variables and files that you name with --proposer-env and --proposer-read.",
      ),
    );
  });
});
