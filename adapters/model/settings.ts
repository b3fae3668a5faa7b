import { z } from "zod";
import { EFFORTS } from "../../kernel/model/sampling.ts";

const dollars = z.number().nonnegative();
const temperature = z.number().min(0).max(2);
const effort = z.enum(EFFORTS);
const LOW_FIRST = "expected the lower end first";

/** A URL is shown in messages, so it may hold no secret. */
export const baseUrlSchema = z
  .url({ protocol: /^https?$/, error: "expected a URL such as http://localhost:8000/v1" })
  .regex(/^[^@?#]*$/, "expected a URL without a password or a query; name the key's variable in api_key_env");

/** A model's table in `lorimer.toml`. Whatever is left out comes from the provider, the server or the price table. */
export const modelSettingsSchema = z.strictObject({
  /** `provider/model`, or `sim`. */
  name: z.string().trim().min(1),
  base_url: baseUrlSchema.optional(),
  /** OpenAI's Chat Completions or Responses, or Anthropic's Messages. */
  api: z.enum(["chat", "responses", "messages"]).optional(),
  api_key_env: z
    .string()
    .regex(/^[A-Z_][A-Z0-9_]*$/, "expected the name of a variable, such as MY_API_KEY, not the key itself")
    .optional(),
  protocol: z.enum(["native", "text"]).optional(),
  context_tokens: z.int().positive().optional(),
  max_output_tokens: z.int().positive().optional(),
  temperature: temperature.optional(),
  reasoning_effort: effort.optional(),
  /** What a harness may ask for. */
  temperature_range: z
    .tuple([temperature, temperature])
    .refine(([low, high]) => low <= high, LOW_FIRST)
    .optional(),
  effort_range: z
    .tuple([effort, effort])
    .refine(([low, high]) => EFFORTS.indexOf(low) <= EFFORTS.indexOf(high), LOW_FIRST)
    .optional(),
  /** Whether the model takes images. */
  images: z.boolean().optional(),
  /** For one attempt. */
  timeout_seconds: z.number().positive().max(86_400).optional(),
  max_retries: z.int().nonnegative().optional(),
  /** Dollars per million tokens. */
  price: z
    .strictObject({
      input: dollars,
      output: dollars,
      cached_input: dollars.optional(),
      cache_write: dollars.optional(),
    })
    .optional(),
  /** Fields added to each request to an OpenAI-compatible server, such as OpenRouter's `provider`. */
  extra_body: z.record(z.string(), z.json()).optional(),
});

/** The solver may have a helper, for a harness's side calls. */
export const solverSettingsSchema = modelSettingsSchema.extend({ helper: modelSettingsSchema.optional() });

export type ModelSettings = z.infer<typeof solverSettingsSchema>;
