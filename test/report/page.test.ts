import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../bench/report/chromium.ts";
import { writeText } from "../../kernel/support/files.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { gatherReport } from "../../report/data/report.ts";
import { pageOf } from "../../report/html.ts";
import { serveReport } from "../../report/serve.ts";
import { importJobs } from "../../workspace/mine.ts";
import { ensureWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { describeBrowser } from "../support/browser.ts";
import { scratchDir } from "../support/lab.ts";
import { evolvedWorkspace, importedWorkspace, logEdit, logEval } from "./fixture.ts";

const LAPTOP = { width: 1280, height: 640 };
const KIRA = packagePath("../shared/data/jobs/kira");

describeBrowser("the page", () => {
  let [browser, page, evolved]: [Browser, Page, Workspace] = [] as never;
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
    evolved = workspace;
  });
  afterEach(() => expect(troubles.splice(0)).toEqual([]));
  afterAll(() => browser.close());

  async function open(workspace: Workspace) {
    const path = join(scratchDir(), "rapport d'été.html");
    writeText(path, pageOf(await gatherReport(workspace)));
    await page.goto(pathToFileURL(path).href);
  }
  const sections = () => page.locator("nav a").allTextContents();

  test("opens with the five answers on one laptop screen, labelled", async () => {
    await open(evolved);
    const [better, size, changed, grounds, cost] = await page.locator("#answers article").allInnerTexts();
    expect(better).toMatch(/simulated\s*synthesized tests\s*Yes, it is better/);
    expect(better).toMatch(/On these tasks it is better.*On new tasks like them.*cheaper.*80% transferred/);
    expect(size).toMatch(/simulated\s*synthesized tests\s*40% → 60%\s*\+20.0 points, 95% interval \+5.0 to \+35.0/);
    expect(changed).toMatch(/1 edit in v1-heavy, of 3 tried\s*loop\s*Break ruts/);
    expect(grounds).toContain("20 tasks in 10 families");
    expect(cost).toContain("$12.50");
    const box = await page.locator("#answers").boundingBox();
    expect((box?.y ?? Infinity) + (box?.height ?? 0)).toBeLessThan(LAPTOP.height);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(LAPTOP.width);
  });

  test("has every section, and every chart has marks", async () => {
    await open(evolved);
    expect((await sections()).join(" ")).toBe(
      "Progress Lineage Edits Findings Pairs Tasks Effects Releases Spend Corpus",
    );
    expect(await page.locator(".chart").count()).toBe(9);
    expect(await page.locator(".chart:has(circle, rect)").count()).toBe(9);
    expect(await page.locator(".parts + .step").innerText()).toContain("./fix --now");
    expect(await page.locator("main").innerText()).not.toMatch(/NaN|undefined|Infinity/);
  });

  test("markup and escape codes in traces and edits stay text", async () => {
    await open(evolved);
    await page.locator("#edit-context-1").click();
    for (const place of ["#pairs .step", "#edit-context-1", ".diff"]) {
      const text = await page.locator(place).first().textContent();
      expect(text).toContain('</script><!--<img src="x" onerror="document.title=1"><b id="injected">$& ␛[31mred\ufffd');
    }
    expect(await page.locator("img, #injected").count()).toBe(0);
  });

  test("the keyboard alone reaches an edit's evidence, and switches the theme", async () => {
    await open(evolved);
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
    await open(await importedWorkspace({ split: false }));
    expect(await sections()).toEqual(["Findings", "Pairs", "Tasks"]);
    expect(await page.locator("#answers").innerText()).toMatch(/Nothing to compare yet.*33% to start from/s);
    await page.getByLabel("Filter").fill("PACK");
    await expect.poll(() => page.locator(".grid tbody tr").allInnerTexts()).toEqual(["packing\t1/3"]);

    await open(await ensureWorkspace(scratchDir()));
    expect([await sections(), await page.locator("#answers article").count()]).toEqual([[], 5]);
  });

  test("a watched page follows the workspace, and keeps what the reader opened", async () => {
    const { url, server } = await serveReport(evolved.dir);
    onTestFinished(() => void server.close());
    await page.goto(url);
    await page.locator("#edit-tools-1").click();
    await logEdit(evolved, "loop-9", "accepted");
    await page.locator("#edit-loop-9").waitFor({ timeout: 100_000 });
    expect(await page.locator("details[open] summary").getAttribute("id")).toBe("edit-tools-1");
    expect(await page.locator(".grounds").innerText()).toContain("1 edit accepted since, and not evaluated");
    await page.goto("about:blank");
  });

  test("shows real jobs", async ({ skip }) => {
    skip(!existsSync(KIRA), `${KIRA} is absent`);
    const workspace = await ensureWorkspace(scratchDir());
    await importJobs(workspace, [KIRA]);
    await open(workspace);
    expect(await page.locator(".grounds").innerText()).toContain("105 trials scored: 24 passed");
    expect(await page.locator(".grid tbody tr").count()).toBe(17);
    await page.getByRole("combobox").selectOption({ index: 1 });
    const task = (await page.getByRole("combobox").inputValue()).split(" ")[0];
    await expect.poll(() => page.locator(".pair h3").first().innerText()).toContain(task);
  });
});
