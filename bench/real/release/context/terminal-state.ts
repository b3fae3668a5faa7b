import { mechanism } from "../contract.ts";

export default mechanism("context", {
  id: "terminal-state",
  purpose: "Ends the first message with what the shell printed as it started, its user and its folder.",
  order: 20,
  hooks: {
    async taskStart({ system, user }, { inspect }) {
      const { output } = await inspect('printf %s "$LORIMER_GREETING"; echo "$(whoami 2>/dev/null):$PWD\\$"');
      return { system, user: `${user.trimEnd()}\n\nYour terminal:\n${output.trim().slice(-2000)}` };
    },
  },
});
