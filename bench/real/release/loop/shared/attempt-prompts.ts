import type { Message } from "../../contract.ts";

/** A request for a function, in parts that prompts can leave out or rearrange. */
export interface Problem {
  /** The request without where the file goes. */
  whole: string;
  /** The same without its examples. */
  description: string;
  name: string;
  example: string;
  /** The types of the example's arguments; empty where they are unknown. */
  types: string[];
}

interface Solved {
  description: string;
  name: string;
  types: string[];
  example: string;
  parameters: string;
  direct: string;
  stepwise: string;
}

/** Made-up solved problems, which show the form of a reply. */
const SOLVED: Solved[] = [
  {
    description: "Write a function to join the initials of the words of a sentence.",
    name: "initials",
    types: ["str"],
    example: "initials('red oak tree') == 'rot'",
    parameters: "text",
    direct: "return ''.join(word[0] for word in text.split())",
    stepwise: "words = text.split()\n    letters = [word[0] for word in words]\n    return ''.join(letters)",
  },
  {
    description: "Write a function to find how far the values above a limit exceed it in total.",
    name: "excess",
    types: ["list", "int"],
    example: "excess([4, 9, 7], 5) == 6",
    parameters: "values, limit",
    direct: "return sum(value - limit for value in values if value > limit)",
    stepwise: "above = [value for value in values if value > limit]\n    gaps = [value - limit for value in above]\n    return sum(gaps)",
  },
  {
    description: "Write a function to count how often a number can be halved before it drops to one.",
    name: "halvings",
    types: ["int"],
    example: "halvings(20) == 4",
    parameters: "n",
    direct: "return 0 if n <= 1 else 1 + halvings(n // 2)",
    stepwise: "count = 0\n    while n > 1:\n        n //= 2\n        count += 1\n    return count",
  },
];

const METHODS: Record<string, string[]> = {
  str: ["Use a regular expression.", "Use a for loop.", "Use a regular expression that covers every condition.", "Use string methods such as split and join."],
  int: ["Use the known mathematical formula.", "Use a simple brute-force loop.", "Define a helper function first.", "Use recursion."],
  other: ["Use a for loop.", "Use a comprehension and built-in functions.", "Use nested loops that try every case.", "Use collections or itertools."],
};

function typeOf(literal: string): string {
  if (/^['"]/.test(literal)) return "str";
  if (/^-?\d+$/.test(literal)) return "int";
  if (/^-?\d*\.\d+$/.test(literal)) return "float";
  if (literal.startsWith("{")) return literal.includes(":") ? "dict" : "set";
  if (/^\[\s*[[(]/.test(literal)) return /^\[\s*\(/.test(literal) ? "list of tuples" : "list of lists";
  return literal.startsWith("[") ? "list" : literal.startsWith("(") ? "tuple" : "value";
}

function typesIn(example: string, name: string): string[] {
  const at = name === "" ? -1 : example.indexOf(`${name}(`);
  if (at < 0) return [];
  const args = [""];
  let depth = 0;
  for (const char of example.slice(at + name.length + 1).replace(/'[^']*'|"[^"]*"/g, "''")) {
    if ("([{".includes(char)) depth++;
    if (")]}".includes(char) && --depth < 0) break;
    if (char === "," && depth === 0) args.push("");
    else args[args.length - 1] += char;
  }
  return args.map((arg) => arg.trim()).filter(Boolean).map(typeOf);
}

export function problemOf(whole: string, name: string, examples: string[]): Problem {
  const example = (examples[0] ?? "").replace(/(?<=[\])}'"\d]|True|False|None)[`.,]*(?:\s+[A-Za-z]{3,}[.!,]?)*\s*$/, "");
  const description = whole
    .replace(/```[\s\S]*?```|\bassert\b.*|\S+\.(?:org|com)\/\S*/g, "")
    .replace(/(?:e\.g\.|for example[:,]?)\s*$|^[^.?!\n]*:\s*$/gim, "")
    .replace(/\s+/g, " ")
    .trim();
  return { whole, description: description.length < 20 ? whole : description, name, example, types: typesIn(example, name) };
}

type Posed = Pick<Problem, "description" | "name" | "types" | "example">;

const signature = ({ name, types }: Posed): string =>
  name === "" ? "" : ` Name it ${name}.${types.length > 0 ? ` It takes ${types.length} argument${types.length > 1 ? "s" : ""}: ${types.join(", ")}.` : ""}`;
const blind = (problem: Posed): string => problem.description + signature(problem);
const tested = (problem: Posed): string => (problem.example === "" ? blind(problem) : `${problem.description}\nassert ${problem.example}`);

const KINDS = 6;

/** The prompts take turns: with and without the example, alone or after solved problems, and with a method named. */
export function promptFor(problem: Problem, shown: string, draw: number): Message[] {
  const round = Math.floor(draw / KINDS);
  const called = problem.name === "" ? "the function" : `the function \`${problem.name}\``;
  const alone = (text: string): Message[] => [{ role: "user", text: shown + text }];
  const after = (pose: (posed: Posed) => string, style: "direct" | "stepwise"): Message[] => [
    ...SOLVED.filter((_, at) => at !== (round + 2) % SOLVED.length).flatMap((solved): Message[] => [
      { role: "user", text: pose(solved) },
      { role: "assistant", text: `\`\`\`python\ndef ${solved.name}(${solved.parameters}):\n    ${solved[style]}\n\`\`\``, calls: [] },
    ]),
    ...alone(pose(problem)),
  ];
  const methods = METHODS[problem.types[0] === "float" ? "int" : (problem.types[0] ?? "")] ?? METHODS["other"] ?? [];
  const codeOnly = "Reply with the Python code only, without comments or tests.";
  switch (draw % KINDS) {
    case 0:
      return alone(`${problem.whole}\n\nWrite ${called} in Python. Reply with the code only, without comments or tests.`);
    case 1:
      return alone(`${blind(problem)} ${methods[round % methods.length] ?? ""}\n\n${codeOnly}`);
    case 2:
      return after(tested, "stepwise");
    case 3:
      return alone(`You are an expert Python programmer. Here is your task:\n${problem.whole}\n\nGive ${called} in one \`\`\`python block, and nothing after it.`);
    case 4:
      return after(blind, round % 2 === 0 ? "stepwise" : "direct");
    default:
      return alone(`${tested(problem)}\n\n${methods[(round + 2) % methods.length] ?? ""} It must work for any input. ${codeOnly}`);
  }
}
