import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text } from "../tasks/shell.ts";

const countLevel: Family = {
  name: "count-level",
  difficulty: "easy",
  generate(draw) {
    const level = draw.pick(["ERROR", "WARN", "DEBUG"]);
    const count = draw.int(11, 29);
    const levels = draw.shuffled([...draw.times(count, () => level), ...draw.times(draw.int(20, 40), () => "INFO")]);
    const parts = draw.words(4);
    return {
      instruction: text`
        Count the lines that contain ${level} in /app/server.log, the log of ${draw.project}.
        Write only the number to /app/count.txt.`,
      files: {
        "server.log": lines(levels.map((shown, at) => `${clock(at)} ${shown} ${draw.pick(parts)} call ${draw.hex(4)}`)),
      },
      steps: [
        { command: "head -5 server.log" },
        { command: `grep -c ${level} server.log > count.txt`, slip: `grep ${level} server.log > count.txt` },
      ],
      check: "cat count.txt",
      tests: { count: prints("tr -d ' ' < count.txt", count) },
    };
  },
};

const traceRequest: Family = {
  name: "trace-request",
  difficulty: "medium",
  generate(draw) {
    const routes = draw.words(5);
    const calls = draw.times(12, () => ({
      id: `rq-${draw.hex(8)}`,
      wait: draw.int(100, 900),
      work: draw.int(100, 900),
    }));
    const failed = draw.pick(calls);
    const stages = calls.flatMap(({ id, wait, work }) => [`${id} queue ${wait} ms`, `${id} query ${work} ms`]);
    const total = (pattern: string): string =>
      `grep '${pattern}' backend.log | awk '{ ms += $3 } END { print ms }' > elapsed.txt`;
    return {
      instruction: text`
        Exactly one request to ${draw.project} ended with a 5xx status, according to /app/gateway.log. The stages of
        slow requests are timed in /app/backend.log. Add up the milliseconds of all stages of the failed request and
        write the sum, digits only, to /app/elapsed.txt.`,
      files: {
        "gateway.log": draw.bury(
          (at) => `${clock(at)} ${failed.id} POST /${draw.pick(routes)} status=504 upstream timed out`,
          (at) =>
            `${clock(at)} rq-${draw.hex(8)} GET /${draw.pick(routes)} status=${draw.pick([200, 200, 204, 304])} bytes=${draw.int(90, 9000)}`,
        ),
        "backend.log": lines(draw.shuffled(stages)),
      },
      steps: [
        { command: "cat gateway.log" },
        { command: `grep ${failed.id} backend.log`, needs: [failed.id], error: `grep ${failed.id} logs/backend.log` },
        { command: total(failed.id), needs: [failed.id], slip: total(`${failed.id} query`) },
      ],
      check: "cat elapsed.txt",
      tests: { elapsed: holds("elapsed.txt", failed.wait + failed.work) },
    };
  },
};

const unfinishedJobs: Family = {
  name: "unfinished-jobs",
  difficulty: "medium",
  generate(draw) {
    const [opened, closed] = draw.pick([
      ["claimed", "released"],
      ["picked", "acked"],
      ["spawned", "reaped"],
    ] as const);
    const ids = draw.shuffled(draw.times(draw.int(50, 90), (at) => `job-${1000 + at * 7}`));
    const lost = ids.slice(0, draw.int(3, 6));
    const events = [
      ...draw.shuffled(ids).map((id) => `${opened} ${id}`),
      ...ids.slice(lost.length).map((id) => `${closed} ${id}`),
    ];
    const rows = events.map((event, at) => `${clock(at)} worker-${draw.int(1, 4)} ${event}`);
    const half = Math.floor(ids.length / 2);
    const report = (logs: string): string =>
      `awk '$3 == "${opened}" { open[$4] = 1 } $3 == "${closed}" { delete open[$4] } END { for (id in open) print id }' ${logs} | sort > stuck.txt`;
    return {
      instruction: text`
        The ${draw.project} queue logs one line when a worker takes a job and another when the job ends. The logs in
        /app/logs were rotated once. List the ids of the jobs that never ended in /app/stuck.txt, sorted, one per line.`,
      files: { "logs/queue.log.1": lines(rows.slice(0, half)), "logs/queue.log": lines(rows.slice(half)) },
      steps: [
        { command: "ls logs" },
        { command: "cat logs/queue.log.1 logs/queue.log" },
        {
          command: report("logs/queue.log.1 logs/queue.log"),
          needs: ["queue.log.1", opened, closed],
          slip: report("logs/*"),
        },
        { command: "cat stuck.txt" },
      ],
      check: "cat stuck.txt",
      tests: { "stuck-jobs": holds("stuck.txt", lines(lost.toSorted())) },
    };
  },
};

export const LOG_ANALYSIS: readonly Family[] = [countLevel, traceRequest, unfinishedJobs];
