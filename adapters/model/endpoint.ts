import { InputError } from "../../kernel/support/errors.ts";
import { checked } from "../../kernel/support/files.ts";
import { baseUrlSchema, type ModelSettings } from "./settings.ts";

/** Where a model is, and the key that may be sent there. */
export interface Endpoint {
  provider: string;
  /** The model's name at the provider. */
  id: string;
  api: NonNullable<ModelSettings["api"]>;
  /** Without a closing slash. */
  url: string;
  /** True for a provider's own service, false for a proxy or the user's server. */
  hosted: boolean;
  key?: { variable: string; value: string };
}

export type Environment = Record<string, string | undefined>;

interface Provider {
  url: string;
  urlVariables: string[];
  keyVariable?: string;
}

const PROVIDERS = new Map<string, Provider>([
  ["openai", provider("https://api.openai.com/v1", "OPENAI", "OPENAI_API_KEY")],
  ["anthropic", provider("https://api.anthropic.com/v1", "ANTHROPIC", "ANTHROPIC_API_KEY")],
  ["deepseek", provider("https://api.deepseek.com/v1", "DEEPSEEK", "DEEPSEEK_API_KEY")],
  ["openrouter", provider("https://openrouter.ai/api/v1", "OPENROUTER", "OPENROUTER_API_KEY")],
  ["vllm", provider("http://127.0.0.1:8000/v1", "VLLM", "VLLM_API_KEY")],
  ["llamacpp", provider("http://127.0.0.1:8080/v1", "LLAMACPP", "LLAMA_API_KEY")],
  ["ollama", provider("http://127.0.0.1:11434/v1", "OLLAMA")],
]);

export function resolveEndpoint(settings: ModelSettings, env: Environment): Endpoint {
  const [prefix = "", ...rest] = settings.name.split("/");
  const known = PROVIDERS.get(prefix);
  const usualUrl = known && urlFrom(env, known);
  const url = settings.base_url ? normalUrl(settings.base_url) : usualUrl;
  const id = known ? rest.join("/") : settings.name;
  if (!url || !id) {
    const providers = [...PROVIDERS.keys()].join(", ");
    throw new InputError(
      `Unknown model "${settings.name}". Write provider/model with one of ${providers}, or set base_url in lorimer.toml.`,
    );
  }
  const hosted = Boolean(known?.url.startsWith("https:") && sameOrigin(url, known.url));
  // The usual key follows the usual URL variable, since the user set both. It never follows base_url elsewhere.
  const trusted = hosted || (usualUrl !== undefined && sameOrigin(url, usualUrl));
  const variable = settings.api_key_env ?? (trusted ? known?.keyVariable : undefined);
  const key = variable ? keyFrom(env, variable) : undefined;
  if (!key && (hosted || settings.api_key_env)) {
    throw new InputError(`${settings.name} needs a key. Set the environment variable ${variable}.`);
  }
  const api = settings.api ?? usualApi(prefix, hosted);
  if (settings.extra_body && api !== "chat") {
    throw new InputError(`${settings.name}: extra_body works only with api = "chat". Remove it, or set that.`);
  }
  return { provider: known ? prefix : "other", id, api, url, hosted, key };
}

function provider(url: string, stem: string, keyVariable?: string): Provider {
  return { url, urlVariables: [`${stem}_BASE_URL`, `${stem}_API_BASE`], keyVariable };
}

/** `openai/` with another URL is how most tools name any compatible server, and those speak Chat Completions. */
function usualApi(prefix: string, hosted: boolean): Endpoint["api"] {
  if (prefix === "anthropic") return "messages";
  return prefix === "openai" && hosted ? "responses" : "chat";
}

function urlFrom(env: Environment, { url, urlVariables }: Provider): string {
  const variable = urlVariables.find((name) => env[name]?.trim());
  return variable ? normalUrl(checked(baseUrlSchema, env[variable]?.trim(), variable)) : url;
}

function keyFrom(env: Environment, variable: string): Endpoint["key"] {
  const value = env[variable]?.trim();
  if (value && /[^!-~]/.test(value)) {
    throw new InputError(`${variable} holds a space or a character that no key has. Set it again.`);
  }
  return value ? { variable, value } : undefined;
}

function normalUrl(text: string): string {
  const { origin, pathname } = new URL(text);
  return origin + (pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1");
}

function sameOrigin(a: string, b: string): boolean {
  return new URL(a).origin === new URL(b).origin;
}
