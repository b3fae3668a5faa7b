import type { Progress } from "../../kernel/support/format.ts";
import { duration, percent } from "../../kernel/support/format.ts";
import { inert, oneLine } from "../../kernel/support/text.ts";
import { type Trial, tally } from "../../kernel/trial/trial.ts";
import type { Spend } from "../../measure/account.ts";
import type { LabWatcher } from "../../measure/lab.ts";
import { describeCost } from "../../report/data/wording.ts";
import { CAN_REDRAW, clearLiveLine, say } from "./output.ts";

const REDRAW_MS = 200;
const PIPED_LINE_MS = 15_000;

/** One line on stderr that is redrawn in a terminal. When piped, it is printed now and then as a plain line. */
export class LiveLine {
  private readonly began = Date.now();
  private text: () => string = () => "";
  private readonly timer = setInterval(() => this.draw(), CAN_REDRAW ? REDRAW_MS : PIPED_LINE_MS).unref();

  constructor(private readonly label: string) {}

  /** For work that counts its own steps. */
  readonly progress: Progress = (label, done, total) =>
    this.follow(() => (done < total ? `${label}: ${done} of ${total}` : ""));

  follow(text: () => string): void {
    this.text = text;
  }

  close(): void {
    clearInterval(this.timer);
    clearLiveLine();
  }

  private draw(): void {
    const text = inert(oneLine(`${this.text() || this.label} · ${duration((Date.now() - this.began) / 1000)}`));
    if (CAN_REDRAW) process.stderr.write(`\r\x1b[K${text.slice(0, (process.stderr.columns || 80) - 1)}`);
    else say(text);
  }
}

/** Runs `work` under a live line, which shows `label` and the time taken until the work has more to say. */
export async function withLiveLine<T>(work: (line: LiveLine) => Promise<T>, label = "Working"): Promise<T> {
  const line = new LiveLine(label);
  try {
    return await work(line);
  } finally {
    line.close();
  }
}

/** Shows trials, pass rate, spend and the time left for the rollouts that are queued. */
export function rolloutWatcher(line: LiveLine, spent: () => Spend | undefined): LabWatcher {
  const began = Date.now();
  const trials: Pick<Trial, "outcome">[] = [];
  let open = 0;
  const describe = (): string => {
    const { passed, failed, unscored } = tally(trials);
    return [
      `${trials.length} of ${trials.length + open} trials`,
      passed + failed > 0 && `${percent(passed / (passed + failed))} passed`,
      unscored > 0 && `${unscored} unscored`,
      describeCost(spent() ?? { usd: 0, tokens: 0 }),
      trials.length > 0 && open > 0 && `${duration((((Date.now() - began) / 1000) * open) / trials.length)} to go`,
    ]
      .filter(Boolean)
      .join(" · ");
  };
  return {
    queued(count) {
      open += count;
      line.follow(describe);
    },
    finished(count, finished) {
      open -= count;
      trials.push(...finished.map(({ outcome }) => ({ outcome })));
    },
  };
}
