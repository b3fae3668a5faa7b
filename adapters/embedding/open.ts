import { checked } from "../../kernel/support/files.ts";
import type { Embedder } from "./embedder.ts";
import { hashingEmbedder } from "./hashing.ts";
import { type EmbeddingSettings, embeddingSettingsSchema } from "./settings.ts";

/** Throws `InputError` if the model cannot be loaded. It never falls back on a weaker one. */
export async function openEmbedder(given: EmbeddingSettings): Promise<Embedder> {
  const settings = checked(embeddingSettingsSchema, given, "embedding settings");
  switch (settings.type) {
    case "hashing":
      return hashingEmbedder(settings.dimensions);
    case "local":
      return (await import("./local.ts")).localEmbedder(settings.model);
    case "endpoint":
      return (await import("./endpoint.ts")).endpointEmbedder(settings);
  }
}
