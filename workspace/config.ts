import { stringify } from "smol-toml";
import { z } from "zod";
import { embeddingSettingsSchema } from "../adapters/embedding/embedder.ts";
import { agentSettingsSchema, harborEnvironmentOf } from "../adapters/harbor/settings.ts";
import { type ModelSettings, modelSettingsSchema, solverSettingsSchema } from "../adapters/model/settings.ts";
import { MOST_STEPS } from "../kernel/driver/driver.ts";
import { unique } from "../kernel/support/collections.ts";
import { InputError } from "../kernel/support/errors.ts";
import { checked } from "../kernel/support/files.ts";
import { likelyMeant } from "../kernel/support/text.ts";
import { readToml } from "../kernel/support/toml.ts";

export const CONFIG_FILE = "lorimer.toml";

const count = z.int().positive();
const model = modelSettingsSchema.optional();

/** `lorimer.toml`. */
export const configSchema = z.strictObject({
  format: z.literal(1, "expected the number 1; a higher one is from a newer Lorimer, so upgrade").default(1),
  /** `auto` is containers, except that `sim` and the reference solutions take the embedded sandbox where they can. */
  sandbox: z
    .string()
    .refine(
      (name) => ["auto", "container", "docker", "podman", "embedded"].includes(name) || harborEnvironmentOf(name),
      "expected auto, container, docker, podman, embedded, daytona, e2b, modal or harbor:NAME",
    )
    .default("auto"),
  concurrency: count.max(1000).default(4),
  max_steps: count.max(MOST_STEPS).default(300),
  /** The host variables that tasks may ask for. */
  allow_env: z.array(z.string()).default([]),
  /** A Redis or Valkey URL. Left out, rollouts run in this process. */
  queue: z.string().optional(),
  seed: z.int().default(0),
  /** Left out, a harness is the whole agent. */
  agent: agentSettingsSchema.optional(),
  solver: solverSettingsSchema.optional(),
  /** Left out, it is the solver. The three below are the proposer when left out. */
  proposer: model,
  diagnoser: model,
  reviewer: model,
  writer: model,
  budget: z
    .strictObject({
      max_usd: z.number().nonnegative().optional(),
      max_tokens: z.int().nonnegative().optional(),
      max_rollouts: z.int().nonnegative().optional(),
      deadline: z.coerce.date("expected a time such as 2027-03-01T08:00").optional(),
      /** The share of each cap that `evolve` leaves for `merge` and `eval`. */
      held_back: z.number().min(0).max(0.9).default(0.2),
    })
    .prefault({}),
  reward: z.strictObject({ key: z.string().default("reward"), threshold: z.number().default(1) }).prefault({}),
  evolve: z
    .strictObject({
      batch_tasks: count.min(2).default(10),
      attempts: count.default(3),
      epochs: count.default(3),
      /** Proposes from the catalog even though a model could. `too` proposes from both. */
      catalog: z.literal([true, false, "too"], 'expected true, false or "too"').default(false),
      proposer_command: z.string().optional(),
      /** The host variables that the command gets. */
      proposer_env: z.array(z.string()).default([]),
      /** The files and folders, from the workspace, that it may read beside its own programs. */
      proposer_read: z.array(z.string().min(1)).default([]),
      /** The units that a round's candidates share for experiments. */
      experiments: z.int().nonnegative().default(12),
      /** Warm-up rounds, which the modules being evolved share. */
      warm_up: z.int().nonnegative().optional(),
      idea: z.string().trim().min(1).optional(),
      blind: z.boolean().default(false),
      self_evolve: z.boolean().default(false),
      /** The optimizer's folder, from the workspace. Left out, it is `optimizer` with `self_evolve`, else the stock one. */
      optimizer: z.string().optional(),
    })
    .prefault({}),
  embedding: embeddingSettingsSchema.prefault({ type: "hashing" }),
});

export type Config = z.infer<typeof configSchema>;

/** Settings in the shape of `lorimer.toml`, such as a command's flags. Any may be left out. */
export type Overrides = { [Key in keyof Config]?: Config[Key] extends unknown[] ? Config[Key] : Partial<Config[Key]> };

/** The file's settings with `overrides` on top. */
export function readConfig(path: string, overrides: Overrides = {}): Config {
  const stored = readToml(path);
  refuseUnknownKeys(stored, path);
  checked(configSchema, stored, path);
  const config = checked(configSchema, merged(stored, overrides), "The options");
  // A proposer that is named now takes the place of a stored catalog, unless the file asks for both.
  const isReplaced = overrides.proposer?.name && overrides.evolve?.catalog === undefined;
  if (isReplaced && config.evolve.catalog === true) config.evolve.catalog = false;
  return config;
}

/** The text of a new `lorimer.toml`. */
export function configText(settings: Overrides): string {
  const table = merged({ format: 1 }, settings);
  checked(configSchema, table, "The options");
  return `# Every setting is described in Lorimer's docs/reference.md.\n# Flags override these for one command, but a cap given as a flag is kept here.\n${stringify(table)}\n`;
}

/** The model for a role, if there is one that can do the job. `sim` only solves. */
export function modelFor(
  config: Config,
  role: "diagnoser" | "proposer" | "reviewer" | "writer",
): ModelSettings | undefined {
  return [config[role], config.proposer, config.solver].find((settings) => settings && settings.name !== "sim");
}

type Table = Record<string, unknown>;

/** Suggests a key of the same table, or else of any, since a key is easily put under the wrong heading. */
function refuseUnknownKeys(stored: Table, path: string): void {
  const issue = configSchema.safeParse(stored).error?.issues.find((one) => one.code === "unrecognized_keys");
  if (!issue) return;
  const [table, key = ""] = [issue.path.join("."), issue.keys[0]];
  const all = keysOf(z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" }));
  const own = all.filter((known) => known.table === table);
  const names = (keys: readonly Key[]): string[] => unique(keys.map(({ name }) => name));
  const name = likelyMeant(key.toLowerCase(), names([...own, ...all]));
  const meant = [...own, ...all].find((known) => known.name === name);
  const fix = meant
    ? `Did you mean ${meant.name}${meant.table === table ? "" : `, ${placeOf(meant.table)}`}?`
    : `The keys there are ${names(own).join(", ")}.`;
  throw new InputError(`${path}: there is no setting ${key} ${placeOf(table)}. ${fix}`);
}

interface Key {
  table: string;
  name: string;
}

function keysOf(schema: z.core.JSONSchema._JSONSchema, table = ""): Key[] {
  if (typeof schema === "boolean") return [];
  return [
    ...(schema.oneOf ?? schema.anyOf ?? []).flatMap((choice) => keysOf(choice, table)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, inner]) => [
      { table, name },
      ...keysOf(inner, table ? `${table}.${name}` : name),
    ]),
  ];
}

function placeOf(table: string): string {
  return table ? `under [${table}]` : "at the top level";
}

function merged(stored: Table, overrides: Table): Table {
  const result = { ...stored };
  for (const [key, value] of Object.entries(overrides)) {
    if (!isTable(value)) {
      if (value !== undefined) result[key] = value;
      continue;
    }
    const old = result[key];
    // One model's address, key and price must not carry over to another.
    const isSameThing = isTable(old) && (value.name === undefined || value.name === old.name);
    const table = merged(isSameThing ? old : {}, value);
    if (Object.keys(table).length > 0) result[key] = table;
  }
  return result;
}

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}
