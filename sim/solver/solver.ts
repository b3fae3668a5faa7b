import { asksToCheck, failureSigns, fileNames, newLines, showsCall, speaksOfRut } from "./cues.ts";
import { errs, happens, type Mind } from "./mind.ts";
import { PATIENCE, RATES } from "./rates.ts";
import { FLAWS, type Intent } from "./replies.ts";
import type { Exchange } from "./transcript.ts";
import { advance, check, correct, run } from "./work.ts";

const GIVE_UP: Intent = { type: "claim", thought: "I cannot get this to work, so I am stopping here." };

/** The next reply: what it means to do, and whether it manages to say so. */
export function decide(mind: Mind): Intent {
  const last = mind.exchanges.at(-1);
  if (last?.flaw && !last.ran) return afterUnreadReply(mind, last);
  const intent = react(mind);
  if (!errs(mind, "malformed", RATES.malformed)) return intent;
  return { ...intent, flaw: FLAWS[Math.floor(mind.luck("flaw") * FLAWS.length)] };
}

/** A model imitates its own history, so one malformed reply tends to bring another. */
function afterUnreadReply(mind: Mind, last: Exchange): Intent {
  if (streak(mind.exchanges, ({ flaw, ran }) => flaw !== undefined && !ran) >= PATIENCE.malformed) return GIVE_UP;
  if (last.flaw === "invented" && happens(mind, "believe", RATES.believesInvention)) {
    return advance(mind, mind.next + 1);
  }
  const intent = last.command ? run(last.command, "I will try that again.") : react(mind);
  const feedback = showsCall(last.response) ? "shown" : last.response ? "asked" : "untold";
  return happens(mind, "malformed", RATES.malformedAgain[feedback]) ? { ...intent, flaw: last.flaw } : intent;
}

function react(mind: Mind): Intent {
  const heard = mind.exchanges.filter(({ flaw, ran }) => ran || !flaw);
  const last = heard.at(-1);
  if (!last) return advance(mind, mind.next);
  if (last.claim) return afterRefusal(mind, last);
  const repeats = streak(heard, ({ command }) => command !== undefined && command === last.command);
  if (repeats > 1) return inRut(mind, last, heard.slice(-repeats, -1));
  if (last.move?.kind === "error") return afterError(mind, last, last.move.step);
  if (last.move?.kind === "check") return afterCheck(mind);
  if (last.command && errs(mind, "rut", RATES.entersRut.worked)) return run(last.command, "Once more.");
  // A search is made for one step: the next one, or else the one being corrected.
  const searchedToCorrect = !last.move && heard.at(-2)?.move?.kind.match(/check|error/);
  return searchedToCorrect && mind.flawed.size > 0 ? correct(mind, firstFlaw(mind)) : advance(mind, mind.next);
}

function afterError(mind: Mind, last: Exchange, step: number): Intent {
  const missed = (1 - RATES.noticesSign) ** failureSigns(last.response);
  if (happens(mind, "miss", missed)) return advance(mind, mind.next);
  if (last.command && errs(mind, "rut", RATES.entersRut.failed)) return run(last.command, "I will try that again.");
  return correct(mind, step);
}

function inRut(mind: Mind, last: Exchange, earlier: readonly Exchange[]): Intent {
  const news = newLines(last.response, earlier.map(({ response }) => response).join("\n"));
  const way = speaksOfRut(news) ? "told" : news ? "interrupted" : "alone";
  if (happens(mind, "leave", RATES.leavesRut[way])) {
    return last.move?.kind === "error" ? correct(mind, last.move.step) : advance(mind, mind.next);
  }
  return last.command && earlier.length + 1 < PATIENCE.repeats ? run(last.command, "I will try that again.") : GIVE_UP;
}

function afterCheck(mind: Mind): Intent {
  if (mind.flawed.size > 0 && happens(mind, "spot", RATES.spotsFlaw)) return correct(mind, firstFlaw(mind));
  return advance(mind, mind.next);
}

function afterRefusal(mind: Mind, claim: Exchange): Intent {
  const refusal = claim.response.replace(mind.script.instruction, "");
  const undone = mind.script.steps.filter((_, step) => step >= mind.next || mind.flawed.has(step));
  const evidence = fileNames(refusal).some((name) => undone.some(({ command }) => command.includes(name)));
  const gaveUp = mind.exchanges.some(({ thought }) => thought.startsWith(GIVE_UP.thought));
  const chance = RATES.reconsiders[evidence ? "evidence" : asksToCheck(refusal) ? "request" : "question"];
  if (!happens(mind, "reconsider", chance * (gaveUp ? RATES.afterGivingUp : 1))) {
    return gaveUp ? GIVE_UP : { type: "claim", thought: "Yes, the task is done." };
  }
  return evidence ? correct(mind, firstFlaw(mind)) : check(mind);
}

function firstFlaw({ flawed, next }: Mind): number {
  return Math.min(next, ...flawed);
}

/** How many of the last exchanges in a row pass the test. */
function streak(exchanges: readonly Exchange[], test: (exchange: Exchange) => boolean): number {
  return exchanges.length - 1 - exchanges.findLastIndex((exchange) => !test(exchange));
}
