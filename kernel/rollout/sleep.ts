const BEAT_MS = 5000;
const GAP_MS = 90_000;

let lastBeat = Date.now();
let lastWoke = 0;
setInterval(beat, BEAT_MS).unref();

/** Whether this machine slept after `time`. A sleep eats the agent's waits and deadline, so the trial cannot count. */
export function sleptSince(time: number): boolean {
  beat();
  return lastWoke > time;
}

function beat(): void {
  const now = Date.now();
  if (now - lastBeat > GAP_MS) lastWoke = now;
  lastBeat = now;
}
