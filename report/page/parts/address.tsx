import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

// Whatever can be opened has an address: `#edit-ID`, `#finding-ID`, `#eval-N`, `#task=NAME` or `#trial=NAME&step=N`.

/** Hears the address, without its `#`, at first and whenever a link or the browser's buttons change it. */
export function useAddress(hear: (address: string) => void): void {
  useLayoutEffect(() => {
    const listener = (): void => hear(location.hash.slice(1));
    listener();
    addEventListener("hashchange", listener);
    return () => removeEventListener("hashchange", listener);
  }, []);
}

interface RowProps {
  id: string;
  kind: string;
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** A row of a list, which its address opens, and which becomes the address when it is opened. Key it by `id`. */
export function Row({ id, kind, summary, children }: RowProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  useAddress((address) => address === id && setOpen(true));
  const toggle = (event: Event): void => {
    event.preventDefault();
    if (!isOpen) history.replaceState(null, "", `#${id}`);
    else if (location.hash === `#${id}`) history.replaceState(null, "", location.pathname);
    setOpen(!isOpen);
  };
  return (
    <details open={isOpen}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button, for the keyboard too */}
      <summary id={id} class={`row ${kind}`} onClick={toggle}>
        {summary}
      </summary>
      {isOpen && children}
    </details>
  );
}

export function anchorOf(kind: "edit" | "finding" | "loss", id: string): string {
  return `${kind}-${encodeURIComponent(id)}`;
}

export function trialAddress(trial: string, step?: number | "tests"): string {
  return `#trial=${encodeURIComponent(trial)}${step === undefined ? "" : `&step=${step}`}`;
}

/** A gate names a task in full, and a trial without its `org/` part. */
export function taskAddress(task: string): string {
  return `#task=${encodeURIComponent(task.replace(/.*\//, "").normalize())}`;
}
