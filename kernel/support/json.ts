const MAX_DEPTH = 100;

/** JSON's value, or `undefined` if the text is not JSON or is nested too deeply to be written out again. */
export function parsed(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return isShallow(value, MAX_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => isShallow(inner, depth - 1));
}
