import { realpathSync } from "node:fs";
import { isWithin, shows, type View } from "./access.ts";

/** The operating system's own sandbox. Unlike a container, it can run the agent that the user has installed. */
export interface Confiner {
  /** The words before a command that then sees only `view`, and writes only in `scratch`. It keeps the network. */
  words(view: View, scratch: string): string[];
  /** What to do if it does not start. */
  fix: string;
}

const BUBBLEWRAP: Confiner = {
  words({ rules, names }, scratch) {
    const unseen = names.filter((name) => !shows(rules, name) && realpathSync(name) !== name);
    const links = unseen.filter((name) => !unseen.some((other) => other !== name && isWithin(name, other)));
    return [
      ...["bwrap", "--unshare-all", "--share-net", "--cap-drop", "ALL", "--new-session", "--die-with-parent"],
      // When the first process of a namespace ends, the kernel ends all the others before it says so.
      "--as-pid-1",
      ...["--dir", "/tmp"],
      ...rules.flatMap(({ path, isShown }) => (isShown ? ["--ro-bind", path, path] : ["--tmpfs", path])),
      ...links.flatMap((name) => ["--symlink", realpathSync(name), name]),
      ...["--proc", "/proc", "--dev", "/dev", "--bind", scratch, scratch, "--"],
    ];
  },
  fix: "Install bubblewrap (apt install bubblewrap, or dnf install bubblewrap), and let it make user namespaces: on Ubuntu 24.04 and later that takes an AppArmor profile for bwrap.",
};

/** Name lookup, user names and certificate checks. Not the keychain, nor any service that starts programs. */
const MACOS_SERVICES = [
  ...["system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper", "trustd.agent"],
  ...["networkd", "SystemConfiguration.DNSConfiguration", "SystemConfiguration.configd"],
];

const SEATBELT: Confiner = {
  words({ rules }, scratch) {
    const profile = `(version 1) (deny default)
      (allow process-exec process-fork sysctl-read system-socket ipc-posix-sem file-read-metadata)
      (allow signal process-info* (target same-sandbox))
      (allow mach-lookup ${MACOS_SERVICES.map((name) => `(global-name "com.apple.${name}")`).join(" ")})
      (allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
      (allow file-read-data (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
      ${rules.map(({ isShown }, at) => `(${isShown ? "allow" : "deny"} file-read* (subpath (param "P${at}")))`).join("\n")}
      (allow file-read* file-write* (subpath (param "SCRATCH")) (subpath "/dev/fd") (literal "/dev/null"))`;
    const paths = [`SCRATCH=${scratch}`, ...rules.map(({ path }, at) => `P${at}=${path}`)];
    return ["/usr/bin/sandbox-exec", "-p", profile, ...paths.flatMap((path) => ["-D", path]), "--"];
  },
  fix: "It needs macOS's own sandbox-exec, which does not start inside another sandbox. Else run Lorimer in a Linux machine with bubblewrap.",
};

export const CONFINER: Confiner = process.platform === "darwin" ? SEATBELT : BUBBLEWRAP;
