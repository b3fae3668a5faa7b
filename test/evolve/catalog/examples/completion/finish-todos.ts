import { mechanism } from "../contract.ts";

export default mechanism("completion", {
  id: "finish-todos",
  purpose: "Refuses a claim of done while the to-do list, if there is one, has open items.",
  hooks: {
    doneClaim(_, { published }) {
      const open = published("todo-list");
      if (!Array.isArray(open) || open.length === 0) return undefined;
      return { type: "refuse", reason: `Still open: ${open.join(", ")}` };
    },
  },
});
