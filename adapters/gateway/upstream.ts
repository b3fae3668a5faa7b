import type { IncomingHttpHeaders } from "node:http";
import { pipeline } from "node:stream/promises";
import { createParser } from "eventsource-parser";
import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { InputError } from "../../kernel/support/errors.ts";
import { MIB } from "../../kernel/support/files.ts";
import { parsed } from "../../kernel/support/json.ts";
import { type Endpoint, resolveEndpoint } from "../model/endpoint.ts";
import { isProxied } from "../model/http.ts";
import { keyless } from "../model/secrets.ts";
import type { ModelSettings } from "../model/settings.ts";
import { Throttle } from "../model/throttle.ts";
import { type Json, objectOf } from "../wire/json.ts";
import type { Asked } from "./asked.ts";
import type { Answered, Exchange } from "./exchange.ts";
import { VIA } from "./server.ts";

/** The APIs that the gateway speaks, under Harbor's names. It does not translate one into another. */
export const API_FORMATS: Record<string, string> = {
  chat: "openai_chat_completions",
  responses: "openai_responses",
  messages: "anthropic_messages",
};

/** These are about one connection, or one encoding of the body. */
const OF_ONE_HOP =
  /^(host|connection|keep-alive|te|upgrade|expect|proxy-.*|transfer-encoding|content-length|accept-encoding)$/;
const OF_THE_KEY = /^(authorization|x-api-key|api-key)$/;
const LIMITS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: 256 * MIB };

/** The provider behind the gateway. */
export interface Upstream {
  endpoint: Endpoint;
  /** Whether its key takes the place of the agent's, which is then a token of the gateway's. */
  lendsKey: boolean;
  dispatcher: Dispatcher;
  throttle: Throttle;
}

export interface Fetched extends Answered {
  /** Of a stream, what its events add up to. */
  answer: Json;
}

export function upstreamOf(settings: ModelSettings, lendsKey: boolean): Upstream {
  if (settings.name === "sim") throw new InputError("sim has no server for a gateway to stand in front of.");
  const endpoint = resolveEndpoint(settings, process.env);
  if (!API_FORMATS[endpoint.api] || endpoint.provider === "vertex_ai") {
    throw new InputError(
      `The gateway speaks Chat Completions, Responses and Messages, and ${settings.name} none of them. Give the base_url of a server that does.`,
    );
  }
  if (lendsKey && endpoint.login)
    throw new InputError(`The gateway cannot log in to ${endpoint.provider}. Name a key's variable in api_key_env.`);
  return {
    endpoint,
    lendsKey,
    throttle: new Throttle(settings.name),
    dispatcher: isProxied(endpoint.url) ? new EnvHttpProxyAgent(LIMITS) : new Agent(LIMITS),
  };
}

/** Passes a request on and its answer back, both as they are. */
export async function passThrough(upstream: Upstream, exchange: Exchange): Promise<void> {
  const controller = new AbortController();
  exchange.response.once("close", () => controller.abort());
  const { statusCode: status, headers, body } = await forward(upstream, exchange, exchange.bytes, controller.signal);
  if (status < 400) return pipeline(body, exchange.response.writeHead(status, endToEnd(headers)));
  exchange.send({ status, headers: endToEnd(headers), rest: withoutKey(upstream, await body.text()) });
}

export interface Call {
  body: Buffer;
  /** Whether a stream goes on to the agent as it comes. Its last event never does, so the agent cannot act too soon. */
  isLive: boolean;
  /** A beta of Anthropic's that the body needs. */
  beta?: string;
}

/** Makes a model call with the headers of the agent's request. */
export async function fetchAnswer(
  upstream: Upstream,
  exchange: Exchange,
  call: Call,
  signal: AbortSignal,
): Promise<Fetched> {
  const { wire } = exchange.asked as Asked;
  const { statusCode: status, body, ...got } = await forward(upstream, exchange, call.body, signal, call.beta);
  const headers = endToEnd(got.headers);
  if (status !== 200 || !`${headers["content-type"]}`.includes("event-stream")) {
    const text = await body.text();
    const rest = status === 200 ? Buffer.from(text) : withoutKey(upstream, text);
    return { status, headers, rest, answer: objectOf(parsed(text)) };
  }
  const events: Json[] = [];
  const held: Buffer[] = [];
  let isLive = call.isLive;
  const decoder = new TextDecoder();
  const parser = createParser({
    onEvent({ data }) {
      isLive &&= !wire.isLastEvent(data);
      events.push(objectOf(parsed(data)));
    },
  });
  for await (const chunk of body) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    if (isLive) exchange.stream(headers, chunk);
    else held.push(chunk);
  }
  parser.feed("\n\n");
  return { status, headers, rest: Buffer.concat(held), answer: wire.gather(events) };
}

function forward(
  { endpoint, lendsKey, dispatcher }: Upstream,
  exchange: Exchange,
  body: Buffer,
  signal: AbortSignal,
  beta?: string,
): Promise<Dispatcher.ResponseData> {
  const { api, url, key } = endpoint;
  const given = Object.entries(endToEnd(exchange.request.headers));
  const headers = Object.fromEntries(given.filter(([name]) => !(lendsKey && OF_THE_KEY.test(name))));
  if (lendsKey && key && api === "messages") headers["x-api-key"] = key.value;
  else if (lendsKey && key) headers.authorization = `Bearer ${key.value}`;
  if (beta) headers["anthropic-beta"] = [headers["anthropic-beta"] ?? [], beta].flat().join(",");
  // Anthropic's own clients take a base URL without the version.
  const base = api === "messages" && !url.endsWith("/v1") ? `${url}/v1` : url;
  return request(`${base}${exchange.path}${exchange.url.search}`, {
    method: exchange.request.method as Dispatcher.HttpMethod,
    headers: { ...headers, via: VIA },
    body: body.length > 0 ? body : undefined,
    signal,
    dispatcher,
  });
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !OF_ONE_HOP.test(name)));
}

/** Some servers quote the key in an error. */
function withoutKey({ endpoint, lendsKey }: Upstream, text: string): Buffer {
  return Buffer.from(lendsKey ? keyless(text, endpoint) : text);
}
