import { z } from "zod";
import type { Tool } from "../../modules/contract.ts";

/** `parameters` is a JSON Schema, so any keyword in it goes on to the model. */
export const toolSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/),
  description: z.string(),
  parameters: z.looseObject({
    type: z.literal("object"),
    properties: z.record(z.string(), z.looseObject({})),
    required: z.array(z.string()).optional(),
  }),
}) satisfies z.ZodType<Tool>;
