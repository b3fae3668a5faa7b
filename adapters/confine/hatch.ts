import { closeSync, mkdirSync, openSync, readSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { MIB } from "../../kernel/support/files.ts";

/** Answers a confined command. The question is its own text, and may be anything. */
export type Answerer = (question: string) => Promise<string> | string;

const POLL_MS = 50;
const MAX_QUESTION_BYTES = 16 * MIB;

/** Each question and answer is one line: the asker's process id, and the text in base64. */
const ASK = `#!/bin/sh
cd "$(dirname "$0")" || exit 1
seen=$(wc -l < answers)
printf '%s %s\\n' $$ "$(base64 | tr -d '\\n')" >> questions
until line=$(tail -n +$((seen + 1)) answers | grep "^$$ .* end$"); do sleep 0.1; done
echo "$line" | cut -d ' ' -f 2 | base64 -d
`;

/**
 * Puts a program `ask` in the new folder `dir`, which hands its input to `answer` and prints the reply, while `work` runs.
 * The two files behind it are opened first and held, so the command cannot lead the host elsewhere by swapping them for links.
 */
export async function withHatch<T>(dir: string, answer: Answerer, work: () => Promise<T>): Promise<T> {
  mkdirSync(dir);
  writeFileSync(join(dir, "ask"), ASK, { mode: 0o755 });
  const questions = openSync(join(dir, "questions"), "w+");
  const answers = openSync(join(dir, "answers"), "a");
  const buffer = Buffer.allocUnsafe(MAX_QUESTION_BYTES);
  let isOpen = true;
  let failure: { error: unknown } | undefined;

  async function reply(question: string): Promise<string> {
    try {
      return await answer(question);
    } catch (error) {
      // The asker must not be left waiting. The error is thrown once the command has ended.
      failure ??= { error };
      return "Lorimer could not answer.";
    }
  }

  async function serve(): Promise<void> {
    for (let position = 0; isOpen; await setTimeout(POLL_MS)) {
      const unread = buffer.subarray(0, readSync(questions, buffer, 0, buffer.length, position));
      const whole = unread.lastIndexOf("\n") + 1;
      position += whole;
      for (const [, asker, text = ""] of unread.toString("latin1", 0, whole).matchAll(/^(\d+) (\S*)$/gm)) {
        const said = await reply(Buffer.from(text, "base64").toString());
        writeSync(answers, `${asker} ${Buffer.from(said).toString("base64")} end\n`);
      }
    }
  }

  const serving = serve();
  const result = await work().finally(async () => {
    isOpen = false;
    await serving;
    for (const file of [questions, answers]) closeSync(file);
  });
  if (failure) throw failure.error;
  return result;
}
