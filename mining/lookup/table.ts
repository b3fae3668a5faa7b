import { rmSync } from "node:fs";
import { join } from "node:path";
import { connect, Index, type Table } from "@lancedb/lancedb";
import * as arrow from "apache-arrow";
import { readCache, writeCache } from "../../adapters/embedding/cache.ts";
import type { Embedder } from "../../adapters/embedding/embedder.ts";
import type { Progress } from "../../kernel/support/format.ts";
import type { Store } from "../store/store.ts";
import type { TrialSummary } from "../store/summary.ts";
import { excerpt } from "../trace/trace.ts";
import { type Inventory, inventoryOf, returnTo } from "./inventory.ts";
import { type Grain, type Passage, passagesOf } from "./passages.ts";

export interface IndexedTable {
  table: Table;
  /** A row's `trial` is a position in this list of `indexKey`s. */
  keys: string[];
  withText: boolean;
  /** False for a table so large that its rankings are approximate. */
  isExact: boolean;
}

export interface TableOptions {
  dir: string;
  grain: Grain;
  trials: readonly TrialSummary[];
  embedder: Embedder;
  /** Full-text search weighs a word by how many rows hold it, so for that the table may hold no trial but `trials`. */
  withText: boolean;
  progress?: Progress;
}

export type Row = Passage & { trial: number };

interface State {
  format: number;
  embedder: string;
  keys: string[];
  /** How many rows the table had when its text and vector indexes were last built. */
  builtRows: number;
  files: Inventory;
}

export const PARTITIONS = 16;
const FORMAT = 1;
const BATCH_ROWS = 4000;
const EMBEDDED_CHARACTERS = 1500;
/** Below this, an exact scan is as fast as an index. */
const EXACT_ROWS = 30_000;
/** Above it, this many new rows are scanned before the indexes are built again. */
const SCANNED_ROWS = 1000;

/** It changes when the trial's passages do. They hold no outcome, so a new score changes nothing. */
export function indexKey({ id, traceBytes, ending }: TrialSummary): string {
  return `${id} ${traceBytes} ${ending?.type}`;
}

/** Adds the trials that the table lacks. One that is damaged, or cannot serve these options, is built anew. */
export async function syncTable(store: Store, options: TableOptions): Promise<IndexedTable> {
  const { grain, trials, embedder, withText, progress } = options;
  const { table, state } = (await openTable(options)) ?? (await newTable(options));
  const indexed = new Set(state.keys);
  const missing = trials.filter((trial) => !indexed.has(indexKey(trial)));
  let rows: Row[] = [];
  for (const [done, trial] of missing.entries()) {
    const position = state.keys.push(indexKey(trial)) - 1;
    for (const passage of passagesOf(grain, trial, store.trace(trial))) rows.push({ ...passage, trial: position });
    if (rows.length < BATCH_ROWS && done < missing.length - 1) continue;
    if (rows.length > 0) await table.add(await batchOf(rows, embedder));
    save(state, options);
    rows = [];
    progress?.(`Indexing ${grain}`, done + 1, missing.length);
  }
  const count = await table.countRows();
  const isExact = count < EXACT_ROWS;
  if (isExact ? withText && count > state.builtRows : count > state.builtRows + SCANNED_ROWS) {
    await buildIndexes(table, isExact ? undefined : embedder.dimensions);
    state.builtRows = count;
    save(state, options);
  }
  return { table, keys: state.keys, withText, isExact };
}

async function openTable(options: TableOptions): Promise<{ table: Table; state: State } | undefined> {
  const { dir, grain, trials, embedder, withText } = options;
  const state = readCache<State>(join(dir, "state"));
  if (state?.format !== FORMAT || state.embedder !== embedder.id) return undefined;
  const wanted = new Set(trials.map(indexKey));
  if (withText && !state.keys.every((key) => wanted.has(key))) return undefined;
  const files = returnTo(tableDir(options), state.files);
  if (!files) return undefined;
  // The files of a copied workspace have new stamps.
  if ([...files].some(([path, file]) => file !== state.files.get(path))) save(Object.assign(state, { files }), options);
  return { table: await (await connect(dir)).openTable(grain), state };
}

async function newTable({ dir, grain, embedder }: TableOptions): Promise<{ table: Table; state: State }> {
  rmSync(dir, { recursive: true, force: true });
  const table = await (await connect(dir)).createEmptyTable(grain, (await batchOf([], embedder)).schema);
  return { table, state: { format: FORMAT, embedder: embedder.id, keys: [], builtRows: 0, files: new Map() } };
}

function save(state: State, options: TableOptions): void {
  state.files = inventoryOf(tableDir(options), state.files);
  writeCache(join(options.dir, "state"), state);
}

function tableDir({ dir, grain }: TableOptions): string {
  return join(dir, `${grain}.lance`);
}

/**
 * Vectors are indexed only if `dimensions` is given. Hashed words form no clusters, so probing only the nearest
 * partitions loses recall. Vectors are quantised to four bits instead, which makes it cheap to scan them all.
 */
async function buildIndexes(table: Table, dimensions?: number): Promise<void> {
  const built = (await table.listIndices()).flatMap(({ columns }) => columns);
  // Left alone, each earlier copy of the table would stay on the disk for a week.
  if (built.length > 0) await table.optimize({ cleanupOlderThan: new Date() });
  if (!built.includes("text"))
    await table.createIndex("text", { config: Index.fts({ withPosition: false, removeStopWords: false }) });
  if (built.includes("vector") || dimensions === undefined) return;
  const partitions = { numPartitions: PARTITIONS };
  await table.createIndex("vector", {
    config: dimensions % 8 === 0 ? Index.ivfRq({ ...partitions, numBits: 4 }) : Index.ivfFlat(partitions),
  });
}

/** Built by column, because converting row by row takes longer than all the rest. */
async function batchOf(rows: readonly Row[], embedder: Embedder): Promise<arrow.Table> {
  const vectors =
    rows.length > 0 ? await embedder.embed(rows.map(({ text }) => excerpt(text, EMBEDDED_CHARACTERS))) : [];
  const values = new Float32Array(rows.length * embedder.dimensions);
  for (const [index, vector] of vectors.entries()) values.set(vector, index * embedder.dimensions);
  const type = new arrow.FixedSizeList(embedder.dimensions, new arrow.Field("item", new arrow.Float32(), true));
  const child = arrow.makeData({ type: new arrow.Float32(), data: values });
  return new arrow.Table({
    trial: arrow.makeVector(Int32Array.from(rows, (row) => row.trial)),
    step: arrow.makeVector(Int32Array.from(rows, (row) => row.step)),
    text: arrow.vectorFromArray(
      rows.map((row) => row.text),
      new arrow.Utf8(),
    ),
    vector: arrow.makeVector(arrow.makeData({ type, length: rows.length, child })),
  });
}
