import { useEffect, useState } from "preact/hooks";
import type { Report } from "../../data/report.ts";
import type { Transcript } from "../../data/transcripts.ts";

// The page's data comes from the file itself, or under `--watch` from the server.

const POLL_MS = 2000;

export const isLive = document.body.hasAttribute("data-live");

/** The report in the page, and under `--watch` each newer one. */
export function useReport(): { report: Report; isStale: boolean } {
  const [report, setReport] = useState(() => embedded<Report>("report"));
  const [asked, setAsked] = useState({ answered: true });
  useEffect(() => {
    if (!isLive) return;
    const timer = setTimeout(async () => {
      try {
        const response = await fetch(`report.json?after=${report.at}`);
        if (response.status === 200) setReport(await response.json());
        setAsked({ answered: response.ok });
      } catch {
        setAsked({ answered: false });
      }
    }, POLL_MS);
    return () => clearTimeout(timer);
  }, [asked]);
  return { report, isStale: !asked.answered };
}

/** Rejects with words for the reader. */
export async function loadTrial(name: string): Promise<Transcript> {
  if (isLive) {
    const response = await fetch(`trial.json?name=${encodeURIComponent(name)}`).catch(() => undefined);
    if (response?.ok) return response.json();
    throw new Error((await response?.text()) ?? "The server does not answer. Run lorimer report --watch again.");
  }
  const packed = new Map(embedded<[string, string][]>("trials")).get(name);
  if (!packed) throw new Error("This file has no room for that trial. Run lorimer report --watch to read any of them.");
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function embedded<T>(id: string): T {
  return JSON.parse(document.getElementById(id)?.textContent ?? "");
}
