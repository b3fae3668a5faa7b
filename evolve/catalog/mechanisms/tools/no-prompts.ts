import { mechanism } from "../contract.ts";

const SETTINGS = "export PAGER=cat GIT_PAGER=cat MANPAGER=cat GIT_TERMINAL_PROMPT=0 DEBIAN_FRONTEND=noninteractive";
const MAY_PROMPT = /\b(git|man|apt|apt-get|dpkg|psql|systemctl|journalctl)\s/;

let set = false;

export default mechanism("tools", {
  id: "no-prompts",
  purpose: "Turns off pagers and installers' questions before the first command that could stall on one.",
  hooks: {
    beforeTool({ name, args }) {
      if (set || name !== "bash" || !MAY_PROMPT.test(String(args.command))) return undefined;
      set = true;
      // In one call with the command, so that neither interrupts a running one nor hides its output.
      return { type: "amend", args: { ...args, command: `${SETTINGS}\n${args.command}` } };
    },
  },
});
