import { setTimeout as sleep } from 'node:timers/promises';
import { retryAfterMs } from './retrying.js';

/** Each needs a socket. This stays below the length of the queue in which new ones wait. */
export const MAX_UNANSWERED = 4000;

const TICK_MS = 5;

export interface Flood {
  /** Below the rate that was asked for, if the sockets or the generator's own CPU time ran out. */
  sentPerSec: number;
  mostUnanswered: number;
  refused: number;
}

/** Sends by the clock, however the answers lag. Any failure but a proper 429 is thrown. */
export async function flood(
  send: () => Promise<void>,
  { count, perSec }: { count: number; perSec: number },
): Promise<Flood> {
  const failure = new AbortController();
  const pause = async (): Promise<void> => {
    await sleep(TICK_MS);
    failure.signal.throwIfAborted();
  };
  let [sent, unanswered, mostUnanswered, refused] = [0, 0, 0, 0];
  const began = performance.now();
  while (sent < count) {
    const due = Math.min(count, ((performance.now() - began) * perSec) / 1000);
    for (; sent < due && unanswered < MAX_UNANSWERED; sent++) {
      mostUnanswered = Math.max(mostUnanswered, ++unanswered);
      void send()
        .catch((error: unknown) => (retryAfterMs(error) ? refused++ : failure.abort(error)))
        .finally(() => unanswered--);
    }
    await pause();
  }
  const sentPerSec = (1000 * count) / (performance.now() - began);
  while (unanswered > 0) await pause();
  return { sentPerSec, mostUnanswered, refused };
}
