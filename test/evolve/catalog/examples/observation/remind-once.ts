import { mechanism } from "../contract.ts";

export default mechanism("observation", {
  id: "remind-once",
  purpose: "Follows a failure with a reminder that stays out of the history.",
  hooks: {
    afterTool({ exitCode }, { note }) {
      if (exitCode) note("Read the error before you go on.", { once: true });
      return undefined;
    },
  },
});
