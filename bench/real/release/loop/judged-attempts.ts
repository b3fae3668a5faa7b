import { mechanism } from "../contract.ts";
import { attemptChange } from "./shared/attempt-change.ts";
import { attemptCode } from "./shared/attempt-code.ts";

let tried = false;

export default mechanism("loop", {
  id: "judged-attempts",
  purpose: "On a short request for a function or for a change to existing files, makes independent attempts, keeps the one that holds up, and stops.",
  order: 5,
  params: {
    codeChars: { value: 1500, min: 100, max: 5000 },
    changeChars: { value: 400, min: 100, max: 2000 },
    codeTries: { value: 66, min: 1, max: 80 },
    changeTries: { value: 24, min: 1, max: 60 },
    agree: { value: 3, min: 1, max: 8 },
    temperature: { value: 0.8, min: 0, max: 1 },
    timeShare: { value: 0.55, min: 0.1, max: 0.8 },
  },
  hooks: {
    async afterModel({ calls }, ctx) {
      const { params, task } = ctx;
      if (tried || task.instruction.length > params.codeChars) return undefined;
      tried = true;
      try {
        const cwd = (await ctx.inspect("pwd")).output.trim();
        const deadline = Date.now() + (task.timeoutSeconds * params.timeShare - ctx.seconds) * 1000;
        const budget = { agree: params.agree, temperature: params.temperature, deadline };
        let done = await attemptCode(ctx, cwd, { ...budget, tries: params.codeTries });
        if (done === undefined && task.instruction.length <= params.changeChars) {
          const own = calls.flatMap(({ args }) => (typeof args["command"] === "string" ? [args["command"]] : []));
          done = await attemptChange(ctx, cwd, own.join("\n").trim(), { ...budget, tries: params.changeTries });
        }
        return done === undefined ? undefined : { type: "stop", reason: done };
      } catch {
        return undefined;
      }
    },
  },
});
