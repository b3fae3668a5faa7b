import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { unique } from "../../kernel/support/collections.ts";
import { InputError } from "../../kernel/support/errors.ts";
import { programsOf } from "./programs.ts";

/** What a command may reach beside its folder, the system and its own programs. Paths are absolute. */
export interface Access {
  /** The names of the host's variables that it gets. */
  variables: readonly string[];
  /** What the user lets it read. */
  readable: readonly string[];
  /** Folders of which it sees only its programs and what is `readable`. */
  hidden: readonly string[];
  /** Folders of which it sees nothing. */
  sealed: readonly string[];
}

/** A path, with no link in it, that is shown read-only or hidden. Of two that hold a file, the later one decides. */
export interface Rule {
  path: string;
  isShown: boolean;
}

export interface View {
  rules: Rule[];
  /** The shown paths as they were named, which may lead through links. */
  names: string[];
}

export const NO_ACCESS: Access = { variables: [], readable: [], hidden: [], sealed: [] };

/** Of `/etc`, only what programs need to start, find hosts and trust certificates: the rest may hold secrets. */
const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/home/linuxbrew/.linuxbrew"],
  ...["/System/Library", "/System/Cryptexes", "/Library/Developer", "/Library/Frameworks", "/opt/homebrew"],
  ...["alternatives", "ld.so.cache", "passwd", "group", "localtime", "os-release", "hosts", "resolv.conf"]
    .concat("nsswitch.conf", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies")
    .concat("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem")
    .map((name) => `/etc/${name}`),
];

/** The part of the host's files that `command` sees. */
export function viewFor(command: string, access: Access): View {
  const sealed = realPaths(access.sealed);
  const isSealed = (path: string): boolean => {
    const real = realpathSync(path);
    return sealed.some((folder) => isWithin(real, folder)) || isInTask(real);
  };
  for (const path of access.readable) {
    if (!existsSync(path)) throw new InputError(`--proposer-read: ${path} does not exist.`);
    if (isSealed(path)) throw new InputError(`--proposer-read: ${path} is part of a task or of the workspace's store.`);
  }
  const names = unique([...SYSTEM, ...programsOf(command), ...access.readable]).filter(
    (path) => existsSync(path) && !isSealed(path),
  );
  const asked = realPaths(access.readable);
  const hidden = [...realPaths([homedir(), ...access.hidden]).filter((path) => !asked.includes(path)), ...sealed];
  const wanted = [
    ...realPaths(names).map((path) => ({ path, isShown: true })),
    ...hidden.map((path) => ({ path, isShown: false })),
  ].sort((a, b) => a.path.length - b.path.length);
  const rules: Rule[] = [];
  for (const rule of wanted) if (rule.isShown !== shows(rules, rule.path)) rules.push(rule);
  return { rules, names };
}

export function shows(rules: readonly Rule[], path: string): boolean {
  return rules.findLast((rule) => isWithin(path, rule.path))?.isShown ?? false;
}

export function isWithin(path: string, folder: string): boolean {
  return join(path, "/").startsWith(join(folder, "/"));
}

/** Any Harbor task, also one that this workspace has never heard of. */
function isInTask(path: string): boolean {
  return path !== dirname(path) && (existsSync(join(path, "task.toml")) || isInTask(dirname(path)));
}

function realPaths(paths: readonly string[]): string[] {
  return unique(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)));
}
