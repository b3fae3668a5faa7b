import { stripVTControlCharacters } from "node:util";
import type { Reply } from "../../modules/contract.ts";
import type { Endpoint } from "./endpoint.ts";

const LONGEST_MESSAGE = 400;
/** Anything shorter is a stand-in such as `EMPTY`, which a reply may hold by chance. */
const SHORTEST_KEY = 8;

export function withoutKeys(reply: Reply, endpoint: Endpoint): Reply {
  if (keysOf(endpoint).length === 0) return reply;
  return JSON.parse(JSON.stringify(reply), (_, value) =>
    typeof value === "string" ? keyless(value, endpoint) : value,
  );
}

export function keyless(text: string, endpoint: Endpoint): string {
  const keys = keysOf(endpoint).filter((key) => key.length >= SHORTEST_KEY);
  return hidden(text, keys);
}

/** A server's words as one short line that is safe for a log or a terminal. */
export function shown(message: string, endpoint: Endpoint): string {
  const line = stripVTControlCharacters(message).replace(/[\s\p{Cc}]+/gu, " ");
  const keys = keysOf(endpoint).filter((key) => key.length > 3);
  // The access tokens of a Google login begin so.
  const safe = hidden(line, keys).replace(/\bya29\.[\w.-]+/g, "[key]");
  return safe.slice(0, LONGEST_MESSAGE).trim();
}

/** AWS quotes the session token of a request whose signature it refuses. */
function keysOf({ key, login }: Endpoint): string[] {
  const keys = login?.type === "aws" ? [login.secretAccessKey, login.sessionToken] : [key?.value];
  return keys.filter((one) => one !== undefined);
}

function hidden(text: string, keys: readonly string[]): string {
  const forms = keys.flatMap((key) => [key, encodeURIComponent(key), key.replaceAll("/", "\\/")]);
  return forms.reduce((rest, form) => rest.replaceAll(form, "[key]"), text);
}
