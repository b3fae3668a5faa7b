import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { z } from "zod";

const messageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("start"), start: z.unknown() }),
  z.object({ type: z.literal("output"), text: z.string() }),
  z.object({ type: z.literal("stop") }),
]);

/** The lines of JSON between this process and the adapter. The adapter runs scripts in the order that it gets them. */
export class Relay {
  readonly start: Promise<unknown>;
  private readonly controller = new AbortController();
  /** Aborts when Harbor's time for the agent is up. Scripts still run after that. */
  readonly stopped: AbortSignal = this.controller.signal;
  private readonly awaited: ((text: string) => void)[] = [];

  constructor(
    input: Readable,
    private readonly output: Writable,
  ) {
    this.start = new Promise((started) => {
      createInterface({ input })
        .on("line", (line) => {
          const message = messageSchema.parse(JSON.parse(line));
          if (message.type === "start") started(message.start);
          else if (message.type === "output") this.awaited.shift()?.(message.text);
          else this.controller.abort();
        })
        // Harbor has gone, and nothing more may be spent for it.
        .on("close", () => process.exit());
    });
  }

  exec(script: string): Promise<string> {
    this.output.write(`${JSON.stringify({ script })}\n`);
    return new Promise((resolve) => this.awaited.push(resolve));
  }

  finish(report: object): void {
    this.output.write(`${JSON.stringify({ report })}\n`);
  }
}
