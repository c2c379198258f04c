import type { Batch } from '#proto';
import { SLOW_LANE } from './lane.js';

/** What one turn takes from one partner. A frame counts as its bytes and `FRAME_COST`. */
const SHARE = 160 * 1024;
const FRAME_COST = 300;
/** Above what the windows of all lanes allow. Batches past it are left to be sent again. */
const MAX_HELD_BYTES = 32 * 1024 * 1024;

export interface Arrival {
  batch: Batch;
  bytes: Uint8Array;
}

/** One partner's batches that wait for a turn. A backlog thus makes many short turns, not a long one. */
export class Arrivals {
  readonly #prompt = new Queue();
  readonly #slow = new Queue();

  /** `slowAt` is when the slow lane may next have a share. */
  dueAt(slowAt: number): number {
    if (this.#prompt.bytes > 0) return 0;
    return this.#slow.bytes > 0 ? slowAt : Infinity;
  }

  add(arrival: Arrival): void {
    if (this.#prompt.bytes + this.#slow.bytes > MAX_HELD_BYTES) return;
    (arrival.batch.lane === SLOW_LANE ? this.#slow : this.#prompt).add(arrival);
  }

  /** `slowShare` is what the slow lane gets, as a part of what the others get. */
  take(slowShare: number): Arrival[] {
    return [...this.#prompt.take(SHARE), ...this.#slow.take(slowShare * SHARE)];
  }
}

class Queue {
  bytes = 0;
  readonly #arrivals: Arrival[] = [];
  /** A batch is taken whole, so what it is over the share is owed by the next turns. */
  #credit = 0;

  add(arrival: Arrival): void {
    this.#arrivals.push(arrival);
    this.bytes += arrival.bytes.length + FRAME_COST;
  }

  take(share: number): Arrival[] {
    if (this.bytes === 0) return [];
    this.#credit += share;
    let count = 0;
    for (const { batch, bytes } of this.#arrivals) {
      if (this.#credit <= 0) break;
      this.#credit -= bytes.length + batch.frames.length * FRAME_COST;
      this.bytes -= bytes.length + FRAME_COST;
      count++;
    }
    if (count === this.#arrivals.length) this.#credit = 0;
    return this.#arrivals.splice(0, count);
  }
}
