import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const unfinishedJobs: Family = {
  name: "unfinished-jobs",
  category: "log-analysis",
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
