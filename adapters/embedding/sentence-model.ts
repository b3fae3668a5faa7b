import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { z } from "zod";
import { InputError, messageOf } from "../../kernel/support/errors.ts";
import { readJson } from "../../kernel/support/files.ts";
import type { Embedder } from "./embedder.ts";
import { hubFile } from "./hub.ts";
import { direction, evenPieces } from "./vectors.ts";

export interface SentenceModel {
  /** A hash of the weights. */
  id: string;
  dimensions: number;
  tokenize(text: string): number[];
  /** A vector for each token, in its context. Any number of tokens is read, a window at a time. */
  read(tokens: number[]): Promise<Float32Array[]>;
}

/** The 8-bit weights come first: they are a quarter of the download and twice as fast. */
const WEIGHTS = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
/** Sentence models are trained on texts no longer than this, in tokens. */
const WINDOW = 254;

/** `model` is a name on Hugging Face or a folder, and must have its weights in ONNX form. */
export async function loadSentenceModel(model: string): Promise<SentenceModel> {
  try {
    return await load(model);
  } catch (error) {
    throw new InputError(
      `The sentence model ${model} cannot be loaded: ${messageOf(error).split("\n")[0]}.\n` +
        "Check the name and the connection, or give a folder that holds tokenizer.json and onnx/model.onnx.",
    );
  }
}

async function load(model: string): Promise<SentenceModel> {
  const tokenizer = new Tokenizer(readJson(await modelFile(model, ["tokenizer.json"]), z.looseObject({})), {});
  const weights = readFileSync(await modelFile(model, WEIGHTS));
  const { InferenceSession, Tensor } = (await import("onnxruntime-node")).default;
  const session = await InferenceSession.create(weights, { intraOpNumThreads: 1 });
  const marks: number[] = tokenizer.encode("").ids;
  const [opening, closing] = [marks.slice(0, 1), marks.slice(1)];

  // Windows are never batched: 8-bit scales are shared by a batch, so a vector would depend on its neighbours.
  async function readWindow(window: number[]): Promise<Float32Array[]> {
    const ids = [...opening, ...window, ...closing];
    const inputs: Record<string, number[]> = { input_ids: ids, attention_mask: ids.map(() => 1) };
    const feeds = session.inputNames.map((name) => {
      const values = BigInt64Array.from(inputs[name] ?? ids.map(() => 0), BigInt);
      return [name, new Tensor("int64", values, [1, ids.length])];
    });
    const states = (await session.run(Object.fromEntries(feeds)))[session.outputNames[0] as string];
    if (states?.dims.length !== 3) throw new Error("it does not give a vector for each token");
    const size = states.data.length / ids.length;
    return window.map((_, index) => states.data.subarray((opening.length + index) * size).subarray(0, size));
  }

  return {
    id: hash("sha256", weights).slice(0, 16),
    dimensions: (await readWindow([0]))[0]?.length ?? 0,
    tokenize: (text) => tokenizer.encode(text, { add_special_tokens: false }).ids,
    async read(tokens) {
      const states: Float32Array[] = [];
      for (const window of evenPieces(tokens, WINDOW)) states.push(...(await readWindow(window)));
      return states;
    },
  };
}

/** The first of `files` that the model has. */
async function modelFile(model: string, files: readonly string[]): Promise<string> {
  const isFolder = existsSync(model);
  if (!isFolder && !/^\w[\w.-]*\/\w[\w.-]*$/.test(model)) throw new Error("it is neither a folder nor an owner/name");
  for (const file of files) {
    const path = isFolder ? join(model, file) : await hubFile(model, file);
    if (path && existsSync(path)) return path;
  }
  throw new Error(`it has no ${files.join(" or ")}`);
}

/** A sentence model with mean pooling over the whole text, however long. */
export async function localEmbedder(name: string): Promise<Embedder> {
  const { id, dimensions, tokenize, read } = await loadSentenceModel(name);
  return {
    id: `local-2-${id}`,
    dimensions,
    async embed(texts) {
      const vectors: Float32Array[] = [];
      for (const text of texts) vectors.push(direction(await read(tokenize(text)), dimensions));
      return vectors;
    },
  };
}
