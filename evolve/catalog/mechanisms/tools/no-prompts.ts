import { mechanism } from "../contract.ts";

const SETTINGS = "export PAGER=cat GIT_PAGER=cat MANPAGER=cat GIT_TERMINAL_PROMPT=0 DEBIAN_FRONTEND=noninteractive";
const MAY_PROMPT = /\b(git|man|apt|apt-get|dpkg|psql|systemctl|journalctl)\s/;

let set = false;

export default mechanism("tools", {
  id: "no-prompts",
  purpose: "Turns off pagers and installers' questions before the first command that could stall on one.",
  hooks: {
    async beforeTool({ name, args }, { terminal }) {
      if (set || name !== "bash" || !MAY_PROMPT.test(String(args.command))) return undefined;
      set = true;
      await terminal({ type: "command", command: SETTINGS, waitSeconds: 5 });
      return undefined;
    },
  },
});
