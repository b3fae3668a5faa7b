import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { z } from "zod";
import { InputError, messageOf } from "../support/errors.ts";
import { readJson } from "../support/files.ts";
import type { Embedder } from "./embedder.ts";
import { hubFile } from "./hub.ts";
import { addScaled, evenPieces, normalize } from "./vectors.ts";

/** The 8-bit weights come first: they are a quarter of the download and twice as fast. */
const WEIGHTS = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
/** Sentence models are trained on texts no longer than this, in tokens. */
const WINDOW = 254;

/** A sentence model in ONNX form, with mean pooling. A long text is read whole, a window at a time. */
export async function localEmbedder(model: string): Promise<Embedder> {
  try {
    return await load(model);
  } catch (error) {
    throw new InputError(
      `The sentence model ${model} cannot be loaded: ${messageOf(error).split("\n")[0]}.\n` +
        "Check the name and the connection, or give a folder that holds tokenizer.json and onnx/model.onnx.",
    );
  }
}

async function load(model: string): Promise<Embedder> {
  const definition = readJson(await modelFile(model, ["tokenizer.json"]), z.looseObject({}));
  const tokenizer = new Tokenizer(definition, {});
  const weights = readFileSync(await modelFile(model, WEIGHTS));
  const { InferenceSession, Tensor } = (await import("onnxruntime-node")).default;
  const session = await InferenceSession.create(weights, { intraOpNumThreads: 1 });
  const marks: number[] = tokenizer.encode("").ids;

  // Windows are never batched: 8-bit scales are shared by a batch, so a vector would depend on its neighbours.
  async function tokenStates(window: number[]): Promise<{ states: Float32Array; dimensions: number }> {
    const ids = [...marks.slice(0, 1), ...window, ...marks.slice(1)];
    const inputs: Record<string, number[]> = { input_ids: ids, attention_mask: ids.map(() => 1) };
    const feeds = session.inputNames.map((name) => {
      const values = BigInt64Array.from(inputs[name] ?? ids.map(() => 0), BigInt);
      return [name, new Tensor("int64", values, [1, ids.length])];
    });
    const states = (await session.run(Object.fromEntries(feeds)))[session.outputNames[0] as string];
    return { states: states?.data as Float32Array, dimensions: states?.dims.at(-1) as number };
  }

  const { dimensions } = await tokenStates([]);

  async function embedOne(text: string): Promise<Float32Array> {
    const total = new Float32Array(dimensions);
    for (const window of evenPieces<number[]>(tokenizer.encode(text, { add_special_tokens: false }).ids, WINDOW)) {
      const { states } = await tokenStates(window);
      for (let start = 0; start < states.length; start += dimensions) addScaled(total, states.subarray(start), 1);
    }
    return normalize(total);
  }

  return {
    id: `local-1-${hash("sha256", weights).slice(0, 16)}`,
    dimensions,
    async embed(texts) {
      const vectors: Float32Array[] = [];
      for (const text of texts) vectors.push(await embedOne(text));
      return vectors;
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
