import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../api/errors.js';
import { now } from './clock.js';
import type { Logger } from './logger.js';
import type { Store } from './store/store.js';
import type { TurnLoop } from './turn-loop.js';

/** A partner that is restored from a backup up to this old can be sent what it has lost. */
const KEEP_ACKNOWLEDGED_MS = 7 * 86_400_000;
const IDLE_MS = 60_000;
const BUSY_MS = 100;

/** Removes old frames from the outbox, a little at a time, until told to stop. */
export async function keepHouse(
  loop: TurnLoop,
  store: Store,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  let isBehind = false;
  while (await sleep(isBehind ? BUSY_MS : IDLE_MS, true, { signal }).catch(() => false)) {
    try {
      isBehind = await store.pruneOutbox(loop.peer.lanes(), now().wall - KEEP_ACKNOWLEDGED_MS);
    } catch (error) {
      isBehind = false;
      log.warn({}, `Cannot remove old frames: ${messageOf(error)}.`);
    }
  }
}
