import { quote } from "./quote.ts";

/**
 * Reads what a login shell reads, and `~/.bashrc` if none of that did. Debian's `/etc/profile` replaces `PATH`, which
 * would hide the tools that the image put there, so only the folders that it adds are taken from it.
 */
export const READ_PROFILES = `__path=$PATH; [ -r /etc/profile ] && . /etc/profile
  IFS=: read -ra __folders <<<"$PATH"; PATH=
  for __name in "\${__folders[@]}"; do [[ :$__path: = *:"$__name":* ]] || PATH+=$__name:; done; PATH+=$__path
  __unread=1; set -T; trap '[[ \${BASH_SOURCE-} != */.bashrc ]] || __unread=' DEBUG
  for __name in ~/.bash_profile ~/.bash_login ~/.profile; do [ -r "$__name" ] && { . "$__name"; break; }; done
  trap - DEBUG; set +T; [ -n "$__unread" ] && [ -r ~/.bashrc ] && . ~/.bashrc
  for __name in $(compgen -e); do builtin printf '\\0%s=%s\\0' "$__name" "\${!__name}"; done
  unset __path __folders __name __unread`;

const VARIABLE = /\0(\w+)=([^\0]*)\0/g;
const OF_ONE_SHELL = /^(_|PWD|OLDPWD|SHLVL|PS\d|PROMPT_COMMAND|TMOUT|HISTFILE)$/;

export interface Login {
  /** Commands that give another shell the same variables. They print nothing, and end with a semicolon. */
  exports: string;
  /** What the profiles printed. */
  greeting: string;
}

/** Reads the output of `READ_PROFILES`. */
export function loginOf(output: string): Login {
  const variables = [...output.matchAll(VARIABLE)].filter(([, name = ""]) => !OF_ONE_SHELL.test(name));
  const words = variables.map(([, name, value]) => quote(`${name}=${value}`));
  return {
    exports: words.length > 0 ? `export ${words.join(" ")} 2>/dev/null; ` : "",
    greeting: output.replace(VARIABLE, ""),
  };
}
