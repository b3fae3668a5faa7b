import { Agent, type Dispatcher, EnvHttpProxyAgent, errors, request } from "undici";
import { InfrastructureError } from "../../kernel/support/errors.ts";
import { MIB, sizeName } from "../../kernel/support/files.ts";

const MAX_ANSWER_BYTES = 8 * MIB;
// A slow model sends no header for longer than undici's 300 s. The caller's signal is the only timeout.
const LIMITS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_ANSWER_BYTES };
const direct = new Agent(LIMITS);
let proxied: Dispatcher | undefined;

/** `fetch` for JSON APIs. It follows no redirect, which could carry a key to another host. */
export async function httpFetch(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const { statusCode, headers, body } = await request(String(url), {
    method: init.body ? "POST" : "GET",
    headers: init.headers as Record<string, string>,
    body: init.body as string | undefined,
    signal: init.signal,
    dispatcher: dispatcherFor(String(url)),
  });
  const text = await body.text().catch((error) => {
    if (!(error instanceof errors.ResponseExceededMaxSizeError)) throw error;
    const message = `${url} sent over ${sizeName(MAX_ANSWER_BYTES)}. Check that it is a model server, and obeys the output limit.`;
    throw new InfrastructureError("UnknownApiError", message, false, "model");
  });
  return new Response(text || null, { status: statusCode, headers: headers as Record<string, string> });
}

function dispatcherFor(url: string): Dispatcher {
  if (!url.startsWith("https:") || !(process.env.HTTPS_PROXY || process.env.https_proxy)) return direct;
  proxied ??= new EnvHttpProxyAgent(LIMITS);
  return proxied;
}
