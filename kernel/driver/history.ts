import type { Message, Rewrite } from "../../modules/contract.ts";
import { TOKENS_PER_IMAGE } from "../model/usage.ts";
import { HarnessError } from "../support/errors.ts";
import { hashOf } from "../support/hash.ts";

const CHARACTERS_PER_TOKEN = 3.5;

/** The messages that the model will see. Each operation costs in proportion to what changed, not to the whole. */
export class History {
  readonly messages: Message[] = [];
  /** For each message, the hash and size of the history up to it. */
  private readonly prefixes: { hash: string; characters: number }[] = [];
  /** How many messages of each reader's copy are still right. */
  private readonly current = new Map<string, number>();
  private counted = { tokens: 0, characters: 0 };

  get hash(): string {
    return this.prefixes.at(-1)?.hash ?? "";
  }

  /** The provider's last count, plus an estimate for what changed since. */
  get tokens(): number {
    const { tokens, characters } = this.counted;
    const added = this.characters - characters;
    return Math.round(added < 0 ? (tokens * this.characters) / characters : tokens + added / CHARACTERS_PER_TOKEN);
  }

  /** Notes how many tokens the provider found in the history as it stands. */
  calibrate(tokens: number): void {
    this.counted = { tokens, characters: this.characters };
  }

  add(message: Message): void {
    const { role, text } = message;
    const calls = message.role === "assistant" ? message.calls.flatMap(({ id, name, json }) => [id, name, json]) : [];
    const thinking = message.role === "assistant" ? [message.reasoning, message.providerState] : [];
    const answered = message.role === "tool" ? [message.callId, message.name] : [];
    const images = message.role === "assistant" ? [] : (message.images ?? []);
    this.prefixes.push({
      hash: hashOf(this.hash, role, text, calls, thinking, answered, ...images),
      characters:
        this.characters + text.length + calls.join("").length + images.length * TOKENS_PER_IMAGE * CHARACTERS_PER_TOKEN,
    });
    this.messages.push(message);
  }

  rewrite({ from, to, messages }: Rewrite): void {
    if (from > to || to > this.messages.length) {
      throw new HarnessError(`rewrote messages ${from} to ${to} of ${this.messages.length}`);
    }
    const kept = this.messages.splice(from).slice(to - from);
    this.prefixes.length = from;
    for (const message of [...messages, ...kept]) this.add(message);
    for (const [reader, count] of this.current) this.current.set(reader, Math.min(count, from));
  }

  /** What brings a reader's copy up to date. */
  changesFor(reader: string): { keep: number; add: Message[] } {
    const keep = this.current.get(reader) ?? 0;
    this.current.set(reader, this.messages.length);
    return { keep, add: this.messages.slice(keep) };
  }

  private get characters(): number {
    return this.prefixes.at(-1)?.characters ?? 0;
  }
}
