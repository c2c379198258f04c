import { namesTask } from '../choreography/catalog.js';
import type { NewOffer } from '../choreography/workshop.js';
import type { ClaimedItem } from '../api/types.js';
import { MAX_ANSWER_BYTES } from './offers.js';

/** A claim that has found nothing, and waits. */
export class IdleWorker {
  /** What was claimed for it, once that is on disk. */
  readonly items: ClaimedItem[] = [];
  #bytes = MAX_ANSWER_BYTES;

  constructor(
    private readonly tasks: string[] | undefined,
    private room: number,
    readonly leaseMs: number,
    /** Ends its wait. */
    readonly wake: () => void,
  ) {}

  /** Says whether it takes the offer. */
  reserve({ schema, task, bytes }: NewOffer): boolean {
    const isWanted = this.tasks?.some((name) => namesTask(name, schema, task)) ?? true;
    if (!isWanted || this.room === 0 || bytes > this.#bytes) return false;
    this.room--;
    this.#bytes -= bytes;
    return true;
  }
}

/** Work is claimed for these in the turn that offers it, which saves a commit on each hand-off. */
export class IdleWorkers {
  readonly #waiting = new Set<IdleWorker>();
  /** By work item, until its turn is on disk. */
  #promised = new Map<string, IdleWorker>();

  /** Resolves with what was claimed for the worker until its wait was over. */
  async during(worker: IdleWorker, wait: Promise<unknown>): Promise<ClaimedItem[]> {
    this.#waiting.add(worker);
    await wait;
    this.#waiting.delete(worker);
    return worker.items;
  }

  leaseFor(offer: NewOffer): number | undefined {
    for (const worker of this.#waiting) {
      if (!worker.reserve(offer)) continue;
      this.#promised.set(offer.id, worker);
      return worker.leaseMs;
    }
    return undefined;
  }

  /** Says whether the work was promised to a worker that is still there. */
  handOver(item: ClaimedItem): boolean {
    const worker = this.#promised.get(item.id);
    if (!worker || !this.#waiting.has(worker)) return false;
    worker.items.push(item);
    return true;
  }

  /** A worker whose work was lost with its case is woken too, as it has less room now. */
  endTurn(): void {
    for (const worker of this.#promised.values()) worker.wake();
    this.#promised = new Map();
  }
}
