import { posix } from "node:path";
import type { Message } from "esbuild";
import type { Compiled } from "../isolate/isolate.ts";
import { HarnessError } from "../support/errors.ts";
import { readText, sizeName } from "../support/files.ts";
import { packagePath } from "../support/package.ts";
import { type Harness, MAX_SOURCE_BYTES, mechanismIdOf, moduleOf } from "./harness.ts";

const MAX_MECHANISMS = 200;
export const CONTRACT = "contract.ts";
export const contractSource: string = readText(packagePath("modules", CONTRACT));
const compiled = new Map<string, Promise<string>>();

export async function compileHarness(harness: Harness): Promise<Compiled[]> {
  const paths = Object.keys(harness.files).filter(mechanismIdOf);
  if (paths.length > MAX_MECHANISMS) {
    throw new HarnessError(
      `The harness has ${paths.length} mechanisms, and the limit is ${MAX_MECHANISMS}. Remove some.`,
    );
  }
  return Promise.all(paths.map(async (path) => ({ path, code: await compileMechanism(harness, path) })));
}

async function compileMechanism(harness: Harness, entry: string): Promise<string> {
  const paths = new Set([entry]);
  const loaders: string[] = [];
  for (const path of paths) {
    const source = path === CONTRACT ? contractSource : harness.files[path];
    const code = (await stripTypes(source ?? "", path)).replace(/\brequire\("([^"]*)"\)/g, (call, name: string) => {
      const imported = resolveImport(harness, path, name);
      // It may be mere text in a prompt. If it is code, the isolate refuses it.
      if (!imported) return call;
      paths.add(imported);
      return `require(${JSON.stringify(imported)})`;
    });
    loaders.push(`${JSON.stringify(path)}: function (module, require) {"use strict";\n${code}\n}`);
  }
  return `({${loaders.join(",")}})`;
}

function resolveImport(harness: Harness, from: string, name: string): string | undefined {
  const path = posix.join(posix.dirname(from), name);
  const isShared = path.startsWith(`${moduleOf(from)}/shared/`) && path in harness.files;
  return name.startsWith(".") && (path === CONTRACT || isShared) ? path : undefined;
}

async function stripTypes(source: string, path: string): Promise<string> {
  if (Buffer.byteLength(source) > MAX_SOURCE_BYTES) {
    throw new HarnessError(`${path}: over the limit of ${sizeName(MAX_SOURCE_BYTES)}. Make it shorter.`);
  }
  const code = compiled.get(source) ?? transformed(source);
  compiled.set(source, code);
  try {
    return await code;
  } catch (error) {
    const [first] = (error as { errors?: Message[] }).errors ?? [];
    throw first ? new HarnessError(`${path}:${first.location?.line}: ${first.text}`) : error;
  }
}

async function transformed(source: string): Promise<string> {
  // Commands that load no harness should not pay for this import.
  const { transform } = await import("esbuild");
  return (await transform(source, { loader: "ts", format: "cjs", target: "es2022", minify: true })).code;
}
