import { mechanism } from "../contract.ts";
import { parseArguments } from "./shared/arguments.ts";

export default mechanism("tools", {
  id: "native-calls",
  purpose: "Reads the calls that the model made through its provider's API.",
  hooks: {
    parse({ reply, calls, problems }) {
      for (const { id, name, json } of reply.calls) {
        const args = parseArguments(json || "{}");
        if (args) calls.push({ id, name, args });
        else problems.push(`The arguments of ${name} are not a valid JSON object.`);
      }
      return { calls, problems };
    },
  },
});
