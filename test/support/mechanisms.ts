import { applyEdits, baselineHarness } from "../../kernel/harness/harness.ts";

/** An edit that inserts one mechanism. `fields` is the source of the rest of its definition. */
export function inserting(module: string, id: string, fields: string, preamble = "") {
  const source = `import { mechanism } from "../contract.ts";
${preamble}
export default mechanism("${module}", { id: "${id}", purpose: "A test.", ${fields} });
`;
  return { [`${module}/${id}.ts`]: source };
}

export function baselineWith(...edits: Parameters<typeof applyEdits>[1][]) {
  return applyEdits(baselineHarness(), ...edits);
}
