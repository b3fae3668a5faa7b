import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const traceRequest: Family = {
  name: "trace-request",
  category: "log-analysis",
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
