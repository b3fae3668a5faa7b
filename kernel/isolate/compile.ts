import { posix } from "node:path";
import { type Message, transform } from "esbuild";
import { type Harness, mechanismIdOf, moduleOf } from "../harness/harness.ts";
import { readText } from "../support/files.ts";
import { packagePath } from "../support/package.ts";
import { HarnessError } from "./harness-error.ts";

const CONTRACT = "contract.ts";
const contractSource = readText(packagePath("modules", CONTRACT));
const compiled = new Map<string, Promise<string>>();

export interface Compiled {
  path: string;
  /** The source of an object that maps the mechanism's path, and each path that it imports, to a CommonJS loader. */
  code: string;
}

export function compileHarness(harness: Harness): Promise<Compiled[]> {
  const paths = Object.keys(harness.files).filter(mechanismIdOf);
  return Promise.all(paths.map(async (path) => ({ path, code: await compileMechanism(harness, path) })));
}

async function compileMechanism(harness: Harness, entry: string): Promise<string> {
  const paths = new Set([entry]);
  const loaders: string[] = [];
  for (const path of paths) {
    const source = path === CONTRACT ? contractSource : harness.files[path];
    const code = (await stripTypes(source ?? "", path)).replace(/\brequire\("([^"]*)"\)/g, (_, name: string) => {
      const imported = resolveImport(harness, path, name);
      paths.add(imported);
      return `require(${JSON.stringify(imported)})`;
    });
    loaders.push(`${JSON.stringify(path)}: function (module, require) {"use strict";\n${code}\n}`);
  }
  return `({${loaders.join(",")}})`;
}

function resolveImport(harness: Harness, from: string, name: string): string {
  const path = posix.join(posix.dirname(from), name);
  const isShared = path.startsWith(`${moduleOf(from)}/shared/`) && path in harness.files;
  if (name.startsWith(".") && (path === CONTRACT || isShared)) return path;
  throw new HarnessError(`${from} imports ${name}, which is neither the contract nor its module's shared code`);
}

async function stripTypes(source: string, path: string): Promise<string> {
  const code =
    compiled.get(source) ??
    transform(source, { loader: "ts", format: "cjs", target: "es2022", minify: true }).then((result) => result.code);
  compiled.set(source, code);
  try {
    return await code;
  } catch (error) {
    const [first] = (error as { errors?: Message[] }).errors ?? [];
    throw first ? new HarnessError(`${path}:${first.location?.line}: ${first.text}`) : error;
  }
}
