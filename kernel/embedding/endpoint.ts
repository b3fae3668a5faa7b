import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, embedMany } from "ai";
import { InputError, messageOf, StoppedError } from "../support/errors.ts";
import { hashOf } from "../support/hash.ts";
import type { Embedder } from "./embedder.ts";
import type { EndpointSettings } from "./settings.ts";
import { addScaled, evenPieces, normalize } from "./vectors.ts";

/** About 400 tokens of prose: many embedding servers refuse more than 512. */
const PIECE_CHARACTERS = 1200;
/** The default limit of Hugging Face's Text Embeddings Inference, the lowest among common servers. */
const PIECES_PER_REQUEST = 32;

/** Any server with OpenAI's `/embeddings`. A long text is sent in pieces, and their vectors are averaged. */
export async function endpointEmbedder(settings: EndpointSettings): Promise<Embedder> {
  const request = requester(settings);
  const dimensions = (await request(["dimensions"]))[0]?.length ?? 0;
  return {
    id: `endpoint-1-${hashOf(settings.base_url, settings.model, dimensions)}`,
    dimensions,
    async embed(texts) {
      const totals = texts.map(() => new Float32Array(dimensions));
      // OpenAI refuses an empty input, so an empty text is not sent.
      const pieces = totals
        .flatMap((total, index) => evenPieces(texts[index] ?? "", PIECE_CHARACTERS).map((text) => ({ total, text })))
        .filter(({ text }) => text.trim() !== "");
      for (let start = 0; start < pieces.length; start += PIECES_PER_REQUEST) {
        const batch = pieces.slice(start, start + PIECES_PER_REQUEST);
        const vectors = await request(batch.map(({ text }) => text));
        for (const [index, { total, text }] of batch.entries()) addScaled(total, vectors[index] ?? [], text.length);
      }
      return totals.map(normalize);
    },
  };
}

function requester({ model, base_url, api_key_env }: EndpointSettings): (texts: string[]) => Promise<number[][]> {
  const apiKey = api_key_env && process.env[api_key_env];
  if (api_key_env && !apiKey) throw new InputError(`Set ${api_key_env}: the embedding settings name it as the key.`);
  const embedding = createOpenAICompatible({ name: "embedding", baseURL: base_url, apiKey }).embeddingModel(model);
  return async (texts) => {
    try {
      // A cut through a surrogate pair would not be valid UTF-8; the round trip mends it.
      const values = texts.map((text) => Buffer.from(text).toString());
      const { embeddings } = await embedMany({ model: embedding, values, abortSignal: AbortSignal.timeout(300_000) });
      if (embeddings.length !== texts.length) throw new Error(`${embeddings.length} vectors for ${texts.length} texts`);
      return embeddings;
    } catch (error) {
      const cause = apiKey ? messageOf(error).replaceAll(apiKey, "[key]") : messageOf(error);
      const message = `Embedding with ${model} at ${new URL(base_url).host} failed: ${cause}`;
      const refused = APICallError.isInstance(error) && !error.isRetryable;
      throw refused ? new InputError(`${message}\nCheck the embedding settings.`) : new StoppedError(message);
    }
  };
}
