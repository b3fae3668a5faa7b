interface Encoded {
  message: unknown;
  bytes: Buffer;
}

const lastSent = new WeakMap<object, Encoded[]>();

/**
 * A request as JSON. Each step sends the whole history again, and encoding it is most of a call's CPU time, so
 * the messages that are unchanged since the conversation's last request keep their bytes.
 */
export function encodeBody({ messages, ...rest }: Record<string, unknown>, conversation: object): Buffer<ArrayBuffer> {
  const before = lastSent.get(conversation) ?? [];
  const encoded = (messages as unknown[]).map((message, index) => {
    const known = before[index];
    if (known && same(known.message, message)) return known;
    return { message, bytes: Buffer.from((index > 0 ? "," : "") + JSON.stringify(message)) };
  });
  lastSent.set(conversation, encoded);
  const head = `${JSON.stringify(rest).slice(0, -1)},"messages":[`;
  return Buffer.concat([Buffer.from(head), ...encoded.map(({ bytes }) => bytes), Buffer.from("]}")]);
}

/** For plain data. `isDeepStrictEqual` takes about as long as the encoding that this saves. */
function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  for (const key in left) if (!same(left[key], right[key])) return false;
  for (const key in right) if (!(key in left)) return false;
  return true;
}
