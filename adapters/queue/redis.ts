import { Redis } from "ioredis";
import { InputError, messageOf, StoppedError } from "../../kernel/support/errors.ts";

/** Names the BullMQ queue, and every key. It changes with the protocol, so that unlike versions never meet. */
export const QUEUE_NAME = "lorimer-1";

const RECONNECT_MS = 500;
const CONNECT_MS = 15_000;

/** Connects, or throws. Once it has, it outwaits any outage: commands are held until the server is back. */
export async function connectRedis(url: string): Promise<Redis> {
  const address = addressOf(url);
  let hasConnected = false;
  let problem = "";
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: () => (hasConnected ? RECONNECT_MS : null),
  });
  redis.on("error", (error) => {
    problem ||= messageOf(error);
  });
  const timer = setTimeout(() => redis.disconnect(), CONNECT_MS);
  try {
    await redis.connect();
    await redis.ping();
  } catch (error) {
    redis.disconnect();
    problem ||= messageOf(error);
    if (/NOAUTH|WRONGPASS/.test(problem)) {
      throw new InputError(`The queue server at ${address} wants a password. Give redis://:PASSWORD@${address}.`);
    }
    throw new StoppedError(`No queue server answers at ${address} (${problem}). Start Redis or Valkey there.`);
  } finally {
    clearTimeout(timer);
  }
  hasConnected = true;
  return redis;
}

/** The part of a queue's URL that may be shown. */
export function addressOf(url: string): string {
  if (!/^rediss?:\/\/./.test(url) || !URL.canParse(url)) {
    throw new InputError("The queue must be a URL such as redis://localhost:6379.");
  }
  return new URL(url).host;
}

/** A key that lasts a little while after its coordinator's last sign of life. */
export function presenceKey(coordinator: string): string {
  return `${QUEUE_NAME}:alive:${coordinator}`;
}

/** For errors that only say that the server is away. What was lost is sent again. */
export function ignore(): void {}
