import { z } from "zod";
import type { HookName, HookPoints, Message, Reply } from "../../modules/contract.ts";

const MAX_WAIT_SECONDS = 3600;

export const replySchema = z.object({
  role: z.literal("assistant"),
  text: z.string(),
  calls: z.array(z.object({ id: z.string(), name: z.string(), json: z.string() })),
  cut: z.boolean().optional(),
  reasoning: z.string().optional(),
  providerState: z.string().optional(),
}) satisfies z.ZodType<Reply>;

const message = z.discriminatedUnion("role", [
  z.object({ role: z.enum(["system", "user"]), text: z.string() }),
  replySchema,
  z.object({ role: z.literal("tool"), callId: z.string(), name: z.string(), text: z.string() }),
]) satisfies z.ZodType<Message>;

export const commandResultSchema = z.object({
  output: z.string(),
  exitCode: z.number().optional(),
  running: z.boolean().optional(),
});

const waitSeconds = z.number().transform((seconds) => Math.min(Math.max(seconds, 0), MAX_WAIT_SECONDS));

/** What a mechanism may ask for. The journal stores requests in this shape too. */
export const requestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ask"), prompt: z.string() }),
  z.object({
    type: z.literal("terminal"),
    action: z.discriminatedUnion("type", [
      z.object({ type: z.literal("command"), command: z.string(), waitSeconds, typeAhead: z.boolean().optional() }),
      z.object({ type: z.literal("keys"), keys: z.string(), waitSeconds }),
    ]),
  }),
  z.object({ type: z.literal("inspect"), command: z.string() }),
  z.object({ type: z.literal("save"), name: z.string().regex(/^\w[\w.-]{0,99}$/), text: z.string() }),
]);

/** How a mechanism's turn in the isolate ends. */
export const fromGuestSchema = z.object({
  output: z.unknown().optional(),
  error: z.string().optional(),
  effect: requestSchema.optional(),
  stuck: z.boolean().optional(),
});

const tool = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/),
  description: z.string(),
  parameters: z.object({
    type: z.literal("object"),
    properties: z.record(z.string(), z.looseObject({})),
    required: z.array(z.string()).optional(),
  }),
});
const args = z.record(z.string(), z.unknown());
const index = z.int().nonnegative();
const say = z.object({ type: z.literal("say"), text: z.string() });
const stop = z.object({ type: z.literal("stop"), reason: z.string() });
const claim = z.object({ type: z.literal("claim"), summary: z.string() });
const refusal = z.object({ type: z.literal("refuse"), reason: z.string() });

/** The contract's hook outputs, checked again here because module code can lie to the type checker. */
export const outputSchemas: { [H in HookName]: z.ZodType<HookPoints[H]["output"]> } = {
  toolList: z.object({ tools: z.array(tool), guide: z.string() }),
  taskStart: z.object({ system: z.string(), user: z.string() }),
  stepStart: z.string(),
  sample: z.object({}),
  choose: index,
  beforeModel: z.object({ from: index, to: index, messages: z.array(message) }),
  parse: z.object({
    calls: z.array(z.object({ id: z.string(), name: z.string(), args })),
    problems: z.array(z.string()),
  }),
  afterModel: z.discriminatedUnion("type", [z.object({ type: z.literal("retry") }), say, stop, claim]),
  beforeTool: z.discriminatedUnion("type", [z.object({ type: z.literal("amend"), args }), refusal]),
  run: z.discriminatedUnion("type", [commandResultSchema.extend({ type: z.literal("output") }), claim]),
  afterTool: z.string(),
  doneClaim: refusal,
  stepEnd: z.discriminatedUnion("type", [say, stop]),
  taskEnd: z.undefined(),
};
