import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from "undici";

// A slow model sends no header for longer than undici's 300 s. The caller's signal is the only timeout.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };
const direct = new Agent(PATIENT);
let proxied: Dispatcher | undefined;

/** `fetch` for JSON APIs. It follows no redirect, which could carry a key to another host. */
export async function httpFetch(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const { statusCode, headers, body } = await request(String(url), {
    method: init.body ? "POST" : "GET",
    headers: init.headers as Record<string, string>,
    body: init.body as string | Buffer | undefined,
    signal: init.signal,
    dispatcher: dispatcherFor(String(url)),
  });
  const text = await body.text();
  return new Response(text || null, { status: statusCode, headers: headers as Record<string, string> });
}

function dispatcherFor(url: string): Dispatcher {
  if (!url.startsWith("https:") || !(process.env.HTTPS_PROXY || process.env.https_proxy)) return direct;
  proxied ??= new EnvHttpProxyAgent(PATIENT);
  return proxied;
}
