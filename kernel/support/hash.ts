import { hash } from "node:crypto";

/** A short hash of the parts' JSON. Key order matters, so build objects the same way each time. */
export function hashOf(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 16);
}

export function seedOf(...parts: unknown[]): number {
  return Number.parseInt(hashOf(...parts).slice(0, 8), 16);
}
