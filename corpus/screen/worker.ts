import { json } from "node:stream/consumers";
import { loadSentenceModel } from "../../adapters/embedding/sentence-model.ts";
import type { Assignment } from "./ahead.ts";
import { MeaningReader } from "./reader.ts";

process.on("disconnect", () => process.exit());
const { sentenceModel, cacheDir, texts } = (await json(process.stdin)) as Assignment;
const reader = new MeaningReader(await loadSentenceModel(sentenceModel), cacheDir);
for (const text of texts) if (!reader.hasRead(text)) await reader.meaningOf(text);
process.exit();
