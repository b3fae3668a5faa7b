import { mechanism } from "../contract.ts";

let list = "";

export default mechanism("context", {
  id: "todo-list",
  purpose: "Offers a to-do list, and shows its latest state at each step. Publishes the open items.",
  tools: {
    set_todos: {
      description: "Replaces your to-do list, which you are shown at each step. Keep one for work of several parts.",
      parameters: {
        type: "object",
        properties: { list: { type: "string", description: 'One item a line. Start a finished one with "[x]".' } },
        required: ["list"],
      },
      run(args, { publish }) {
        list = String(args.list).trim().slice(0, 4000);
        const open = list.split("\n").filter((line) => line.trim() !== "" && !/^[\s\d.*-]*\[x\]/i.test(line));
        publish(open);
        return `Saved. Open items: ${open.length}.`;
      },
    },
  },
  hooks: {
    stepStart(_, { note }) {
      if (list) note(`Your to-do list:\n${list}`, { once: true });
      return undefined;
    },
  },
});
