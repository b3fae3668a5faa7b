import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../bench/report/chromium.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { writeReport } from "../../report/html.ts";
import { serveReport } from "../../report/serve.ts";
import { withLock } from "../../workspace/lock.ts";
import { importJobs } from "../../workspace/mine.ts";
import { ensureWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { CLEAN, done, run, writeJob } from "../mining/fixtures.ts";
import { describeBrowser } from "../support/browser.ts";
import { scratchDir } from "../support/lab.ts";
import { evolvedWorkspace, HUMANEVAL, importedWorkspace, logEdit, logEval, putUnderTest, SCORE } from "./fixture.ts";

const LAPTOP = { width: 1280, height: 640 };
const PHONE = { width: 390, height: 800 };
const KIRA = packagePath("../shared/data/jobs/kira");

const soon = (read: () => unknown) => expect.poll(read, { timeout: 100_000 });

describeBrowser("the page", () => {
  let [browser, page, evolved]: [Browser, Page, Workspace] = [] as never;
  /** Files of one workspace with prices in dollars: after one evaluation, and after several of which the last is a loss. */
  let better: string;
  let worse: string;
  const troubles: string[] = [];

  beforeAll(async () => {
    browser = await launchChromium();
    page = await browser.newPage({ viewport: LAPTOP });
    page.on("pageerror", ({ message }) => troubles.push(message));
    page.on("console", (message) => troubles.push(message.text()));
    page.on("request", (request) => /^(file|data):|^http:\/\/127/.test(request.url()) || troubles.push(request.url()));
    const { workspace, release } = await evolvedWorkspace();
    logEval(workspace, release, undefined, {
      simulated: true,
      synthesizedTests: true,
      onTheseTasks: { mean: 0.2, low: 0.1, high: 0.3 },
      cheaper: true,
      transfer: { expected: 0.25, share: 0.8 },
    });
    better = await fileOf(workspace);
    logEval(workspace, release, undefined, { ...HUMANEVAL, release: { name: "gepa/best", harness: "", score: SCORE } });
    logEval(workspace, release, undefined, { ...HUMANEVAL, model: "a-provider/another-model-with-a-long-name" });
    logEval(workspace, release, { mean: -0.2, low: -0.3, high: -0.1 }, HUMANEVAL);
    worse = await fileOf(workspace);
    evolved = workspace;
  });
  afterEach(() => expect(troubles.splice(0)).toEqual([]));
  afterAll(() => browser.close());

  async function fileOf(workspace: Workspace) {
    const { path } = await writeReport(workspace, { out: join(scratchDir(), "rapport d'été.html") });
    return pathToFileURL(path).href;
  }
  /** By way of a blank page, since a change of the part after `#` alone loads nothing. */
  async function open(url: string) {
    if (page.url().split("#")[0] === url.split("#")[0]) await page.goto("about:blank");
    await page.goto(url);
  }
  const text = (selector: string) => page.locator(selector).first().innerText();
  const address = () => new URL(page.url()).hash;
  const follow = (within: string, name: string | RegExp) =>
    page.locator(within).getByRole("link", { name }).first().click();
  const sections = () => page.locator("nav a").allTextContents();

  test("opens with the five answers on one laptop screen, labelled", async () => {
    await open(better);
    const [answer, size, changed, grounds, cost] = await page.locator("#answers article").allInnerTexts();
    expect(answer).toContain("the pass rate rose from 40% to 60% on 20 tasks that the search never saw");
    expect(answer).toMatch(/simulated\s*synthesized tests\s*Yes, it is better/);
    expect(answer).toMatch(/On these tasks it is better.*On new tasks like them.*cheaper.*80% transferred/);
    expect(size).toMatch(
      /simulated\s*synthesized tests\s*Pass rate with p\/m\s*40%\s*the starting harness\s*→\s*60%\s*release v1-heavy\s*\+20.0 points/,
    );
    expect(size).toContain("$0.20 → $0.20");
    expect(await page.locator(".size .chart").getAttribute("aria-label")).toContain("+20.0 points (+5.0 to +35.0)");
    expect(changed).toMatch(/Of 3 edits that the search tried, 1 is in v1-heavy.\s*loop\s*Break ruts/);
    expect(grounds).toContain("20 tasks in 10 families");
    expect(cost).toContain("$12.50");
    const box = await page.locator("#answers").boundingBox();
    expect((box?.y ?? Infinity) + (box?.height ?? 0)).toBeLessThan(LAPTOP.height);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(LAPTOP.width);
  });

  test("says that a loss is one, and lists every evaluation, each with a first screen of its own", async () => {
    await open(worse);
    expect(await text(".better.bad")).toMatch(/No, it is worse.*fell from 40% to 20% on 164 humaneval tasks/s);
    const rows = await page.locator(".evaluations tbody tr").allInnerTexts();
    expect(rows).toEqual([
      expect.stringMatching(/^release v1-heavy\tthe starting harness\t20 held-out tasks.*Yes, it is better$/),
      expect.stringMatching(/^the harness in gepa\/best/),
      expect.stringContaining("another-model"),
      expect.stringMatching(/164 humaneval tasks\tp\/m\s*40% → 20%\t-20.0 points .*No, it is worse$/),
    ]);
    await follow(".evaluations", "gepa/best");
    await soon(() => text(".changed")).toContain("the log holds none of its edits");
    await open(`${worse}#eval-1`);
    expect(await text(".story")).toContain("rose from 40% to 60% on 20 tasks");
  });

  test("a quote, a pair and a cell each open the whole trial, and a held-out task says why it does not", async () => {
    await open(`${worse}#edit-loop-1`);
    await follow("details[open]", "sorting__2 at step 6");
    expect(await text("dialog .current")).toMatch(/^step 6.*sorting is stuck/s);
    expect(await page.locator("dialog .step").count()).toBe(9);
    await follow("dialog", "Tests' output");
    await soon(() => text("dialog .current")).toContain("AssertionError: the tests of sorting");
    await page.keyboard.press("Escape");
    await soon(address).toBe("");

    await page.locator(".parts + .step a").click();
    await soon(() => text("dialog")).toMatch(/^passed sorting__0.*Do the task/s);
    expect(await text("dialog .current")).toContain("./fix --now");
    await page.goBack();
    await follow(".grid", "1/3");
    await soon(() => text("dialog")).toMatch(/^failed sorting__1/);
    await page.getByRole("button", { name: "Close" }).click();

    await page.getByLabel("Filter").fill("pa");
    await soon(() => page.locator(".grid tbody th").allInnerTexts()).toEqual(["packing test", "parsing validation"]);
    await follow(".grid", "1/3");
    await soon(() => text("dialog")).toMatch(/in the test split. Steps are shown only.*not shown/s);
    await open(`${worse}#trial=parsing__4`);
    expect(await text("dialog")).toContain("No trial that may be shown");
  });

  test("an edit, its finding, its quotes and its flipped tasks link to one another, by their addresses", async () => {
    await open(better);
    await page.locator("#edit-loop-1").click();
    expect(address()).toBe("#edit-loop-1");
    for (const there of ["sorting__2 at step 6", "parsing"]) {
      await follow("#edits details[open]", there);
      await follow("dialog", "Break ruts");
      await page.locator("dialog").waitFor({ state: "hidden" });
    }
    await follow("#edits details[open]", /repeats a/);
    await page.locator("#edit-loop-1").click();
    await follow("#findings details[open]", "Break ruts");
    expect(await text("#edits details[open]")).toMatch(
      /Taking it out changed the pass rate.*It was kept, and is in v1-heavy/s,
    );
    expect(await text("#edit-tools-1")).toMatch(/^dropped.*left out by merge/s);
    expect(await text("main")).not.toContain("Take back the change");
  });

  test("on a phone nothing is cut off, and no two controls or labels of a chart overlap", async () => {
    await page.setViewportSize(PHONE);
    onTestFinished(() => page.setViewportSize(LAPTOP));
    for (const url of [`${better}#edit-context-1`, `${worse}#edit-loop-1`]) {
      await open(url);
      await page.locator("summary.finding-row").first().click();
      expect(await page.evaluate(layoutFaults)).toEqual([]);
    }
    await follow("#pairs", "sorting__1");
    await page.locator("dialog .current").waitFor();
    expect(await page.evaluate(layoutFaults)).toEqual([]);
  });

  test("has every section, and every chart has marks", async () => {
    await open(better);
    expect((await sections()).join(" ")).toBe(
      "Progress Lineage Edits Findings Pairs Tasks Effects Releases Spend Corpus",
    );
    expect(await page.locator(".chart").count()).toBe(9);
    expect(await page.locator(".chart:has(circle, rect)").count()).toBe(9);
    expect(await page.locator(".parts + .step").innerText()).toContain("./fix --now");
    expect(await page.locator("main").innerText()).not.toMatch(/NaN|undefined|Infinity/);
  });

  test("markup and escape codes in traces and edits stay text", async () => {
    await open(better);
    await page.locator("#edit-context-1").click();
    for (const place of ["#pairs .step", "#edit-context-1", ".diff"]) {
      const text = await page.locator(place).first().textContent();
      expect(text).toContain('</script><!--<img src="x" onerror="document.title=1"><b id="injected">$& ␛[31mred\ufffd');
    }
    await follow("#pairs", "sorting__1");
    await soon(() => text("dialog")).toMatch(/secret of sorting <\/script>.*the tests of sorting <\/script>/s);
    expect(await page.locator("img, #injected").count()).toBe(0);
  });

  test("the keyboard alone reaches an edit's evidence, and switches the theme", async () => {
    await open(better);
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const tabTo = async (selector: string) => {
      for (let presses = 0; presses < 20 && (await page.locator(`${selector}:focus`).count()) === 0; presses++)
        await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
    };
    const light = await background();
    await tabTo("header button");
    const dark = await background();
    await tabTo(".changes a");
    const evidence = await page.locator("details[open] .evidence").innerText();
    expect(evidence).toMatch(/It repeats.*the gate's reason for loop-1.*fixed parsing.*\+\/\/ Break ruts/s);

    await page.emulateMedia({ colorScheme: "dark" });
    await page.reload();
    expect([await background(), dark === light]).toEqual([dark, false]);
  });

  test("works for imported jobs alone, and for an empty workspace", async () => {
    await open(await fileOf(await importedWorkspace({ split: false })));
    expect(await sections()).toEqual(["Findings", "Pairs", "Tasks"]);
    expect(await page.locator("#answers").innerText()).toMatch(/Nothing to compare yet.*33% to start from/s);
    await page.getByLabel("Filter").fill("PACK");
    await soon(() => page.locator(".grid tbody tr").allInnerTexts()).toEqual(["packing\t\n1/3"]);

    await open(await fileOf(await ensureWorkspace(scratchDir())));
    expect([await sections(), await page.locator("#answers article").count()]).toEqual([[], 5]);
  });

  test("pass rates stand side by side only if they are of the same tasks", async () => {
    const workspace = await ensureWorkspace(scratchDir());
    const ran = { main: ["a", "a", "b"], peer: ["a", "b"], brief: ["a"] };
    const trials = Object.entries(ran).flatMap(([agent, tasks]) => tasks.map((task) => ({ agent, task, reward: 1 })));
    await importJobs(workspace, [writeJob(trials)]);
    await open(await fileOf(workspace));
    expect(await text(".much")).toMatch(/main@1.*2 tasks.*On the same tasks.*peer@1/s);
    expect(await text(".much")).not.toContain("brief");
  });

  test("a watched page follows a run, serves its trials, and keeps what the reader opened and chose", async () => {
    const { url, server } = await serveReport(evolved.dir);
    onTestFinished(() => void server.close());
    await page.clock.install();
    await page.goto(url);
    /** Skips the waits between polls. */
    const showing = (words: string) =>
      soon(() => page.clock.runFor(2000).then(() => text("#activity"))).toContain(words);
    await showing("No run is going");
    await page.locator("#edit-tools-1").click();
    await page.locator("summary.finding-row").first().click();
    const opened = () => page.locator("details[open] summary").evaluateAll((all) => all.map(({ id }) => id));
    const chosen = async () => [await opened(), await text(".pair"), await page.locator("#tasks select").inputValue()];
    await page.locator("#tasks select").selectOption("validation");
    const before = await chosen();

    // A closer pair, of the same task and of a new one, and findings that rank higher.
    const unread = [run("cat log", "[output truncated]"), run("make", "error: no", 2)];
    const trials = [1, 0, 0, 0].flatMap((reward) =>
      ["sorting", "another"].map((task) => ({
        task,
        reward,
        agent: "new",
        steps: reward ? CLEAN : [...CLEAN.slice(0, -1), ...unread, done],
      })),
    );
    await importJobs(evolved, [writeJob(trials)]);
    await logEdit(evolved, "loop-9", "accepted");
    putUnderTest(evolved, "loop-10");
    await withLock(evolved, () => showing("A run is going"));
    expect(await text("#activity")).toMatch(/Under test:\s*Try loop-10/);
    expect(await text(".grounds")).toContain("1 edit accepted since, and not in this result");
    expect(await page.locator("#pairs option").count()).toBe(2);
    expect(await chosen()).toEqual(before);

    await page.getByLabel("Filter").fill("another");
    await follow(".grid", "1/4");
    await soon(() => text("dialog")).toContain("[output truncated]");
    await showing("No run is going");
    await page.goto("about:blank");
  });

  test("shows real jobs", async ({ skip }) => {
    skip(!existsSync(KIRA), `${KIRA} is absent`);
    const workspace = await ensureWorkspace(scratchDir());
    await importJobs(workspace, [KIRA]);
    await open(await fileOf(workspace));
    expect(await page.locator(".grounds").innerText()).toContain("105 trials scored: 24 passed");
    expect(await page.locator(".grid tbody tr").count()).toBe(17);
    await page.getByRole("combobox").selectOption({ index: 1 });
    const task = (await page.getByRole("combobox").inputValue()).split(" ")[0];
    await soon(() => page.locator(".pair h3").first().innerText()).toContain(task);
  });
});

/** Runs in the page. The grid of tasks scrolls sideways on purpose. */
function layoutFaults() {
  const root = document.querySelector("dialog[open]") ?? document.body;
  const boxesOf = (selector: string) =>
    [...root.querySelectorAll(selector)]
      .filter((element) => !element.closest(".grid, .unseen"))
      .map((element) => ({
        name: `${element.tagName} ${element.textContent?.slice(0, 40)}`,
        box: element.getBoundingClientRect(),
      }))
      .filter(({ box }) => box.width > 0);
  const cutOff = boxesOf("*").filter(({ box }) => box.left < 0 || box.right > innerWidth);
  const labels = boxesOf(".chart text, select, input, button, nav a, .row > span");
  const overlaps = labels.flatMap(({ name, box: a }, index) =>
    labels
      .slice(index + 1)
      .filter(({ box: b }) => a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom)
      .map((other) => `${name} overlaps ${other.name}`),
  );
  return [...cutOff.map(({ name }) => `${name} is cut off`), ...overlaps];
}
