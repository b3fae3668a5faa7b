import { describe } from "vitest";
import { DEFAULT_SENTENCE_MODEL } from "../../../adapters/embedding/embedder.ts";
import { hubFile } from "../../../adapters/embedding/hub.ts";

export const weightsPath = await hubFile(DEFAULT_SENTENCE_MODEL, "onnx/model_quantized.onnx").catch((error) => {
  console.warn(`Skipping the tests that need ${DEFAULT_SENTENCE_MODEL}: ${error.message}`);
  return undefined;
});

export const describeWithModel = describe.skipIf(!weightsPath);
