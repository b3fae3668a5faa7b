import { z } from "zod";
import { checked } from "../../kernel/support/files.ts";
import { modelSettingsSchema } from "../model/settings.ts";
import { hashingEmbedder } from "./hashing.ts";

export interface Embedder {
  /** Changes whenever the vectors would, so it can key an index or a cache. */
  id: string;
  dimensions: number;
  /** One unit vector a text, in order. */
  embed(texts: readonly string[]): Promise<Float32Array[]>;
}

export const DEFAULT_SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2";

const { base_url, api_key_env } = modelSettingsSchema.shape;

export const embeddingSettingsSchema = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("hashing"),
    dimensions: z.int().min(16).max(4096).default(256),
  }),
  z.strictObject({
    type: z.literal("local"),
    /** A name on Hugging Face, or a folder laid out the same way. */
    model: z.string().min(1).default(DEFAULT_SENTENCE_MODEL),
  }),
  z.strictObject({
    type: z.literal("endpoint"),
    model: z.string().min(1),
    base_url: base_url.unwrap(),
    /** Left out, no key is sent. */
    api_key_env,
  }),
]);

/** As a user writes them: defaults may be left out. */
export type EmbeddingSettings = z.input<typeof embeddingSettingsSchema>;
export type EndpointSettings = Extract<EmbeddingSettings, { type: "endpoint" }>;

/** Throws `InputError` if the model cannot be loaded. It never falls back on a weaker one. */
export async function openEmbedder(given: EmbeddingSettings): Promise<Embedder> {
  const settings = checked(embeddingSettingsSchema, given, "embedding settings");
  switch (settings.type) {
    case "hashing":
      return hashingEmbedder(settings.dimensions);
    case "local":
      return (await import("./sentence-model.ts")).localEmbedder(settings.model);
    case "endpoint":
      return (await import("./endpoint.ts")).endpointEmbedder(settings);
  }
}
