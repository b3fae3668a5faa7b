import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import { messageOf } from "../../kernel/support/errors.ts";
import { connectRedis, ignore, QUEUE_NAME } from "./redis.ts";

const RESEND_MS = 3000;
const LONGEST_RESEND_MS = 30_000;
const KEEP_SECONDS = 600;
const BATCH = 64;

const letterSchema = z.object({
  id: z.string(),
  /** Set on a question. */
  from: z.string().optional(),
  /** Whether answering it twice does no harm. */
  isRepeatable: z.boolean().optional(),
  body: z.unknown().optional(),
  error: z.string().optional(),
});
type Letter = z.infer<typeof letterSchema>;

/** Questions and answers over Redis lists. A question is sent until it is answered, and is acted on once. */
export class Mailbox {
  private readonly awaited = new Map<string, (answer: Letter) => void>();
  private readonly answers = new Map<string, Promise<Letter>>();
  private isClosed = false;
  /** Answers questions. What it throws is thrown to the asker, as text. */
  onQuestion: (body: unknown) => Promise<unknown> = async () => undefined;

  static async open(url: string, address: string): Promise<Mailbox> {
    const redis = await connectRedis(url);
    return new Mailbox(redis, redis.duplicate({ retryStrategy: redis.options.retryStrategy }), address);
  }

  private constructor(
    readonly redis: Redis,
    private readonly listener: Redis,
    readonly address: string,
  ) {
    listener.on("error", ignore);
    void this.listen();
  }

  /** Rejects with the signal's reason when it aborts. */
  ask(to: string, body: unknown, signal: AbortSignal, isRepeatable: boolean = false): Promise<unknown> {
    const letter = { id: randomUUID(), from: this.address, isRepeatable, body };
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      let timer: NodeJS.Timeout;
      const send = (waitMs: number): void => {
        this.send(to, letter);
        timer = setTimeout(() => send(Math.min(2 * waitMs, LONGEST_RESEND_MS)), waitMs);
      };
      const stop = (): void => {
        clearTimeout(timer);
        this.awaited.delete(letter.id);
        signal.removeEventListener("abort", abort);
      };
      const abort = (): void => {
        stop();
        reject(signal.reason);
      };
      signal.addEventListener("abort", abort);
      this.awaited.set(letter.id, ({ body, error }) => {
        stop();
        if (error === undefined) resolve(body);
        else reject(new Error(error));
      });
      send(RESEND_MS);
    });
  }

  /** Lets the last answers go out first. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.listener.disconnect();
    await sleep(0);
    await Promise.race([this.redis.ping().catch(ignore), sleep(1000, undefined, { ref: false })]);
    this.redis.disconnect();
  }

  private send(to: string, letter: Letter): void {
    this.redis.multi().rpush(keyOf(to), JSON.stringify(letter)).expire(keyOf(to), KEEP_SECONDS).exec().catch(ignore);
  }

  private async listen(): Promise<void> {
    const key = keyOf(this.address);
    while (!this.isClosed) {
      try {
        const [[, first] = [], rest] = await Promise.all([
          this.listener.blpop(key, 5).then((popped) => popped ?? undefined),
          this.listener.lpop(key, BATCH),
        ]);
        for (const text of [first ?? [], rest ?? []].flat()) void this.receive(letterSchema.parse(JSON.parse(text)));
      } catch {
        await sleep(100, undefined, { ref: false });
      }
    }
  }

  private async receive(letter: Letter): Promise<void> {
    const { id, from, isRepeatable, body } = letter;
    if (from === undefined) return this.awaited.get(id)?.(letter);
    const isNew = !this.answers.has(id);
    const answer =
      this.answers.get(id) ??
      this.onQuestion(body).then(
        (body) => ({ id, body }),
        (error) => ({ id, error: messageOf(error) }),
      );
    if (isNew && !isRepeatable) this.answers.set(id, answer);
    this.send(from, await answer);
    if (isNew && !isRepeatable) setTimeout(() => this.answers.delete(id), KEEP_SECONDS * 1000).unref();
  }
}

function keyOf(address: string): string {
  return `${QUEUE_NAME}:mail:${address}`;
}
