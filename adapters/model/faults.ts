import { APICallError } from "@ai-sdk/provider";
import { z } from "zod";
import type { ModelResult } from "../../kernel/model/model.ts";
import { InfrastructureError, messageOf } from "../../kernel/support/errors.ts";
import { parsed } from "../../kernel/support/json.ts";
import type { Endpoint } from "./endpoint.ts";

export type Outage = Extract<ModelResult, { type: "outage" }>;

export type Fault = { message: string } & (
  | {
      type: "overflow";
      /** What was too large: the body, the input, or the input together with the output limit. */
      limit: "bytes" | "input" | "input and output";
    }
  | { type: "refusal" }
  | (Outage & {
      /** How long the server asked us to wait. */
      waitMs?: number;
      /** The model may have done the work, and the provider billed it. */
      mayBeBilled?: boolean;
      /** What a request holds can cause this. A wait that ran out never counts: a slow server answers short requests. */
      mayBeOwn?: boolean;
    })
);

const OVERLOADED = [503, 529];
const TIMED_OUT = [408, 499];

/** Node's and undici's codes for a connection that was never made. */
const NEVER_SENT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_SSL_WRONG_VERSION_NUMBER)$|CERT|^UNABLE_TO_VERIFY/;

/** How many characters of an error are read for its cause. */
const SEARCHED = 8000;

const OVERFLOW = new RegExp(
  [
    /context[_ ](length|window|size)[_ ](has been )?exceeded/,
    /exceed\w*[_ ](the |this )?(model's )?(available |maximum )?context/,
    /maximum (context|prompt|model|input) length/,
    /(longer|greater) than the (model's )?context/,
    /context length is only/,
    /(prompt|input) (is )?too long/,
    /input token count.*exceeds/,
    /input tokens exceed/,
    /reduce the length of the messages/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);
const WITH_OUTPUT = /max_tokens|in the (completion|output)|output tokens/;
const NO_CREDIT = /insufficient[_ ](quota|balance|credits)|credit balance is too low|billing_|API usage limits/i;
const POLICY = /content[_ ](policy|filter|management policy)|usage polic|cyber_policy|was flagged|Content Exists Risk/i;

const FIXES: [RegExp, string][] = [
  [/max_(\w+_)?tokens/, "Check max_output_tokens: "],
  [/tool/i, 'If the server has no native tool calls, set protocol = "text": '],
];

const detail = z.object({ message: z.string(), code: z.unknown().optional() });
const errorBody = z.union([
  z.object({ error: detail }).transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => ({ message: error, code: undefined })),
  detail,
]);

/** Says what a failed attempt means. The message may hold whatever the server sent, a key too. */
export function classify(error: unknown, endpoint: Endpoint): Fault {
  if (error instanceof InfrastructureError)
    return { ...outage(error.kind, error.message, error.retryable), mayBeBilled: true };
  if (APICallError.isInstance(error) && error.statusCode) return fromAnswer(error, error.statusCode, endpoint);
  const { code } = error as { code?: string };
  const kind = code || APICallError.isInstance(error) ? "NetworkConnectionError" : "UnknownApiError";
  return { ...outage(kind, `${endpoint.url}: ${messageOf(error) || code}`, true), mayBeBilled: !wasNeverSent(error) };
}

export function outage(kind: string, message: string, retryable: boolean): Outage {
  return { type: "outage", kind, message, retryable };
}

function wasNeverSent(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (error instanceof AggregateError) return error.errors.every(wasNeverSent);
  const { code = "", syscall, cause } = error as NodeJS.ErrnoException;
  return syscall === "connect" || NEVER_SENT.test(code) || wasNeverSent(cause);
}

function fromAnswer(call: APICallError, httpStatus: number, endpoint: Endpoint): Fault {
  const raw: unknown = call.responseBody ?? "";
  // Despite its type, this is a parsed object when one of OpenAI's responses reports that it failed.
  const body = typeof raw === "string" ? raw : JSON.stringify(raw);
  const said = errorBody.safeParse(parsed(body)).data;
  const status = realStatus(httpStatus, said?.code);
  const opening = body.slice(0, SEARCHED);
  // A broken reply holds the model's own words, which say nothing of the fault.
  const isBrokenReply = status < 300 && !said;
  const words = isBrokenReply ? "" : opening;
  const cause = said?.message.slice(0, SEARCHED) ?? (opening || call.message);
  const message = `${isBrokenReply ? "a cut or broken answer" : `status ${status}`} from ${endpoint.url}: ${cause}`;
  if (status === 402 || NO_CREDIT.test(words)) return outage("ApiUsageLimitError", message, false);
  if (status !== 429 && OVERFLOW.test(words))
    return { type: "overflow", limit: WITH_OUTPUT.test(words) ? "input and output" : "input", message };
  if (status === 413) return { type: "overflow", limit: "bytes", message };
  if ((status === 400 || status === 403) && POLICY.test(words)) return { type: "refusal", message };
  const fault = { ...byStatus(status, message, endpoint), waitMs: retryAfterMs(call.responseHeaders ?? {}) };
  const isExplained = said !== undefined || fault.waitMs !== undefined;
  return { ...fault, mayBeBilled: mayBeBilled(status, isExplained), mayBeOwn: mayBeOwn(status, fault) };
}

/** An overloaded provider turns a request away, and says so. A gateway's bare 503 may have lost it halfway. */
function mayBeBilled(status: number, isExplained: boolean): boolean {
  if (OVERLOADED.includes(status)) return !isExplained;
  return status < 300 || status >= 500 || TIMED_OUT.includes(status);
}

/** Firewalls answer 403, and chat templates 500, to what a request holds. */
function mayBeOwn(status: number, { kind }: Outage): boolean {
  return status === 403 || status === 500 || (kind === "BadRequestError" && status >= 400);
}

/** A server that has already sent status 200 puts the real one in the body. */
function realStatus(status: number, code: unknown): number {
  if (code === "server_error") return 500;
  if (code === "rate_limit_exceeded") return 429;
  return status === 200 && typeof code === "number" ? code : status;
}

function byStatus(status: number, message: string, { key }: Endpoint): Outage {
  if (status === 401 || status === 403) {
    const fix = key ? `Check ${key.variable}` : "No key was sent; name its variable in api_key_env";
    return outage("AgentAuthenticationError", `${fix}: ${message}`, false);
  }
  if (status === 404) return outage("ModelNotFoundError", `Check the model's name and base_url: ${message}`, false);
  if (status === 429) return outage("ApiRateLimitError", message, true);
  if (OVERLOADED.includes(status)) return outage("ApiOverloadedError", message, true);
  if (status >= 500) return outage("ApiInternalServerError", message, true);
  if (status < 300 || TIMED_OUT.includes(status) || status === 409) return outage("UnknownApiError", message, true);
  const [, fix = ""] = FIXES.find(([pattern]) => pattern.test(message)) ?? [];
  return outage("BadRequestError", fix + message, false);
}

function retryAfterMs(headers: Record<string, string>): number | undefined {
  const after = headers["retry-after"] || undefined;
  // The server's own clock dates its answer, whatever ours says.
  const now = Date.parse(headers.date ?? "") || Date.now();
  return [Number(headers["retry-after-ms"] || undefined), Number(after) * 1000, Date.parse(after ?? "") - now].find(
    (ms) => ms >= 0,
  );
}
