import { z } from "zod";
import type { ModelInfo } from "../../kernel/model/model.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { checked, readJson } from "../../kernel/support/files.ts";
import { hashOf } from "../../kernel/support/hash.ts";
import { packagePath } from "../../kernel/support/package.ts";
import { baseUrlSchema, type ModelSettings } from "../model/settings.ts";

export const VERSION: string = readJson(packagePath("package.json"), z.object({ version: z.string() })).version;

/** For each origin that a worker's operator allows, the variable whose key may go there. */
export type AllowedServers = ReadonlyMap<string, string | undefined>;

/** Equal on two machines only if their trials and their bills can be mixed. */
export function identityOf({ hash, price, helper }: ModelInfo): string {
  return hashOf(hash, price, helper?.price);
}

/** Reads entries of the form `URL` or `URL=KEY_VARIABLE`. */
export function allowedServers(entries: readonly string[]): AllowedServers {
  return new Map(
    entries.map((entry) => {
      const [, url, variable] = /^([^=]*)(?:=([A-Z_][A-Z0-9_]*))?$/.exec(entry) ?? [];
      if (url === undefined)
        throw new InputError("--allow-server: give URL, or URL=NAME with the name of the key's variable.");
      return [new URL(checked(baseUrlSchema, url, "--allow-server")).origin, variable];
    }),
  );
}

/** A job's model settings as a worker may use them. The job chooses neither where a key goes nor which key that is. */
export function ownSettings({ helper, ...settings }: ModelSettings, allowed: AllowedServers): ModelSettings {
  if (helper) return { ...ownSettings(settings, allowed), helper: ownSettings(helper, allowed) };
  if (settings.base_url === undefined) return { ...settings, api_key_env: undefined };
  const { origin } = new URL(settings.base_url);
  if (!allowed.has(origin)) {
    const entry = settings.api_key_env ? `${origin}=KEY_VARIABLE` : origin;
    throw new InputError(`The model's server is not allowed. Start the worker with --allow-server ${entry}.`);
  }
  return { ...settings, api_key_env: allowed.get(origin) };
}
