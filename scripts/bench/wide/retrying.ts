import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../programs/http.js';

const TOO_MANY_REQUESTS = 429;

/** How long a proper 429 asks its caller to wait. Nothing for any other error. */
export function retryAfterMs(error: unknown): number | undefined {
  if (!(error instanceof Refusal) || error.response.statusCode !== TOO_MANY_REQUESTS) return;
  return 1000 * Number(error.response.headers['retry-after']) || undefined;
}

/** Heeds back-pressure, as a caller should. */
export async function retrying<T>(send: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await send();
    } catch (error) {
      const waitMs = retryAfterMs(error);
      if (waitMs === undefined) throw error;
      await sleep(waitMs);
    }
  }
}
