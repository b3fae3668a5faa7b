import { readFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { writeText } from "../../kernel/support/files.ts";

const CHECKSUM_BYTES = 4;

/** For what can be computed again. A power cut can zero part of a file, and zeros are valid vectors: hence the checksum. */
export function writeCache(path: string, value: unknown): void {
  const bytes = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), serialize(value)]);
  bytes.writeUInt32LE(crc32(bytes.subarray(CHECKSUM_BYTES)));
  writeText(path, bytes);
}

/** Gives `undefined` if the file is absent or damaged, or a later Node wrote it. */
export function readCache<T>(path: string): T | undefined {
  try {
    const bytes = readFileSync(path);
    const body = bytes.subarray(CHECKSUM_BYTES);
    return bytes.readUInt32LE() === crc32(body) ? deserialize(body) : undefined;
  } catch {
    return undefined;
  }
}
