import { z } from "zod";
import type { Job } from "../../kernel/rollout/job.ts";
import type { Task } from "../../kernel/task/task.ts";
import { usageSchema } from "../../kernel/trial/trial.ts";
import { solverSettingsSchema } from "../model/settings.ts";

const hash = z.string().regex(/^[0-9a-f]{16}$/);

/** A path that stays inside whatever folder it is joined to. */
export const innerPath = z.string().refine((path) => path.split("/").every((part) => !["", ".", ".."].includes(part)), {
  error: "the path leaves its folder",
});
const folderName = innerPath.regex(/^[^/]+$/);

/** Text files by their path in the folder of trials. */
const filesSchema = z.record(innerPath, z.string());
export type Files = z.infer<typeof filesSchema>;

/** All that the queue server holds of a job: whom to ask for it. */
export const ticketSchema = z.object({ coordinator: z.string(), job: z.string() });
export type Ticket = z.infer<typeof ticketSchema>;

/** A job as it travels. Its task's paths begin with a folder's hash, and its harnesses are hashes. */
export const assignmentSchema = z.object({
  /** The version of Lorimer. */
  version: z.string(),
  task: z.custom<Task>(
    (task) => z.object({ stages: z.array(z.object({ name: folderName.optional() })) }).safeParse(task).success,
  ),
  folders: z.array(hash),
  arms: z.array(
    z.object({
      name: folderName,
      attempt: z.string(),
      agent: z.union([
        z.enum(["oracle", "nop"]),
        z.object({ commands: z.array(z.string()).readonly() }),
        z.object({ harness: hash }),
      ]),
    }),
  ),
  fork: z.custom<NonNullable<Job["fork"]>>().optional(),
  maxSteps: z.number(),
  scoring: z.object({ key: z.string(), threshold: z.number() }),
  sandbox: z.enum(["container", "embedded"]),
  /** Left out if no arm needs a model. `identity` covers all that shapes its replies, and its price. */
  solver: z.object({ settings: solverSettingsSchema, identity: hash }).optional(),
  /** What earlier tries left: journals, and the results of arms that are done. */
  files: filesSchema,
});
export type Assignment = z.infer<typeof assignmentSchema>;

/** What a worker says to a coordinator. All of it belongs to one lease: one worker's try at one job. */
export const questionSchema = z.intersection(
  z.object({ lease: z.string() }),
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("claim"), job: z.string(), worker: z.string(), patienceSeconds: z.number().positive() }),
    z.object({ type: z.literal("beat") }),
    z.object({ type: z.literal("harness"), hash }),
    z.object({ type: z.literal("folder"), hash, offset: z.int().nonnegative() }),
    z.object({ type: z.literal("journal"), path: innerPath, change: z.enum(["replace", "append"]), text: z.string() }),
    z.object({
      type: z.literal("reserve"),
      call: z.number(),
      worst: z.object({ usd: z.number(), tokens: z.number() }),
    }),
    z.object({ type: z.literal("settle"), call: z.number(), usage: usageSchema.optional() }),
    /** `files` is left out if the job's fork could not be rebuilt. */
    z.object({ type: z.literal("finish"), files: filesSchema.optional() }),
    z.object({ type: z.literal("fail"), message: z.string(), isInput: z.boolean() }),
  ]),
);
export type Question = z.infer<typeof questionSchema>;

/** The answer to a worker whose lease has ended, or never began. */
export const LEASE_ENDED = "The coordinator has ended this job.";
