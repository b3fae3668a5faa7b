import { readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findManifest, writeManifest } from "../../corpus/manifest.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { serveReport } from "../../report/serve.ts";
import { importedWorkspace } from "../report/fixture.ts";
import { lorimer, lorimerJson } from "../support/cli.ts";

const workspace = await importedWorkspace();

test("report writes one file, and names it", async () => {
  const { path, exitCode } = await lorimerJson(workspace.dir, ["report"]);
  expect([path, exitCode]).toEqual([join(workspace.dir, "report.html"), 0]);
  expect(readFileSync(path, "utf8")).toContain("secret of sorting");
  expect(await lorimer(workspace.dir, ["report", "-o", workspace.dir])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("is a folder"),
  });
});

test("the server listens on loopback, answers only to its own names, and serves no file", async () => {
  const { url, server } = await serveReport(workspace.dir);
  onTestFinished(() => void server.close());
  const { port } = new URL(url);
  const status = (host: string, path = "") =>
    new Promise((done) =>
      get(url + path, { headers: { host }, agent: false }, (reply) => done(reply.resume().statusCode)),
    );
  expect(server.address()).toMatchObject({ address: "127.0.0.1" });
  for (const host of [`127.0.0.1:${port}`, "localhost:9000"]) expect(await status(host)).toBe(200);
  for (const host of [`other.example:${port}`, "localhost.other.example", "127.0.0.1.other.example"])
    expect([await status(host), await status(host, "report.json")]).toEqual([403, 403]);
  expect(await status("localhost", "lorimer.toml")).toBe(404);
  for (const bad of [Number(port), 99_999]) await expect(serveReport(workspace.dir, bad)).rejects.toThrow(InputError);
});

test("the server gives a training trial, and no other, even when the split has just changed", async () => {
  const { url, server } = await serveReport(workspace.dir);
  onTestFinished(() => void server.close());
  const trial = async (name: string) => (await fetch(`${url}trial.json?name=${encodeURIComponent(name)}`)).text();
  expect(await trial("sorting__1")).toMatch(/secret of sorting.*the tests of sorting/);
  for (const name of ["parsing__4", "packing__7", "../lorimer.toml", ""])
    expect(await trial(name)).toMatch(/^No trial that may be shown/);

  const manifest = findManifest(workspace.stateDir);
  const tasks = manifest.tasks.map((task) => ({ ...task, split: "validation" }));
  writeManifest(workspace.stateDir, { ...manifest, tasks });
  expect(await trial("sorting__1")).toMatch(/^No trial that may be shown/);
});
