import { hashOf } from "../kernel/support/hash.ts";
import type { Finding } from "./detect/finding.ts";
import { taskKey } from "./store/summary.ts";

/** Findings with no word of any task in them: what a detector says in general, counters and opaque ids. */
export function blinded(findings: readonly Finding[]): Finding[] {
  return findings
    .filter(({ source }) => source === "detector")
    .map((finding) => ({
      ...finding,
      error: undefined,
      tasks: finding.tasks.map((task) => opaqueId("task", task)).sort(),
      citations: finding.citations.map(({ trial, task, step }) => ({
        trial: opaqueId("trial", trial),
        task: opaqueId("task", task),
        step,
        quote: "",
      })),
    }));
}

export function opaqueId(kind: "task" | "trial", name: string): string {
  return `${kind}-${hashOf(taskKey(name)).slice(0, 8)}`;
}
