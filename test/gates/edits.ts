/** An edit that inserts one observation mechanism, whose hook has `body`. */
export function probe(body: string, { top = "", fields = "", id = "probe" } = {}) {
  const source = `import { mechanism } from "../contract.ts";
${top}
export default mechanism("observation", {
  id: "${id}",
  purpose: "Tries something.",
  ${fields}
  hooks: {
    afterTool({ text }, context) {
      ${body}
    },
  },
});
`;
  return { [`observation/${id}.ts`]: source };
}
