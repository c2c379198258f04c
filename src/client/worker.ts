import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, TuttiError } from '../api/errors.js';
import { entriesFor, type Handler, type Handlers } from '../api/handlers.js';
import type { ClaimedItem } from '../api/types.js';
import type { Client } from './client.js';
import { HandlerRun, LONGEST_TIMEOUT_MS } from './handler-run.js';
import { Leases } from './leases.js';
import { Reporter } from './reporter.js';

const CLAIM_WAIT_MS = 30_000;
const RETRY_MS = 1000;
/** For handlers that have been aborted to end, and be reported. */
const LAST_WORDS_MS = 2000;

export interface WorkerOptions {
  client: Client;
  /** As for a daemon. The worker claims the tasks that these name. */
  handlers: Handlers;
  /** How many pieces of work it holds at a time. 64 by default. */
  concurrency?: number;
  /** How soon work is offered again if this process dies. 60,000 by default. */
  leaseMs?: number;
  /** After this, an attempt is a fault. 5 minutes by default. */
  timeoutMs?: number;
  /** Told of each failed attempt and request. By default it prints to standard error. */
  onError?: (error: unknown, item?: ClaimedItem) => void;
}

export interface Worker {
  /** Claims no more, and resolves once its work is reported. After `graceMs`, that work is aborted. */
  stop(graceMs?: number): Promise<void>;
}

/** Does tasks in this process, for a daemon that runs elsewhere. It outlasts that daemon's restarts. */
export function startWorker(options: WorkerOptions): Worker {
  return new PullWorker({
    client: options.client,
    handlers: options.handlers,
    concurrency: options.concurrency ?? 64,
    leaseMs: options.leaseMs ?? 60_000,
    timeoutMs: options.timeoutMs ?? 300_000,
    onError(error, item) {
      try {
        (options.onError ?? printError)(error, item);
      } catch (another) {
        printError(another);
      }
    },
  });
}

class PullWorker implements Worker {
  /** Each until it has been reported. */
  readonly #runs = new Map<HandlerRun, { done: Promise<void>; leases: Leases }>();
  readonly #stopping = new AbortController();
  readonly #stopped = new AbortController();
  readonly #reporter: Reporter;
  readonly #claiming: Promise<void>;
  #onRoom?: () => void;

  constructor(private readonly options: Required<WorkerOptions>) {
    const { client, handlers, concurrency } = options;
    if (Object.keys(handlers).length === 0 || !(concurrency >= 1))
      throw new TuttiError(
        'bad_request',
        'A worker needs a handler, and a concurrency of 1 or more.',
      );
    this.#reporter = new Reporter(client, this.#stopped.signal);
    this.#claiming = this.#keepClaiming();
  }

  async stop(graceMs = 30_000): Promise<void> {
    this.#stopping.abort();
    this.#onRoom?.();
    await this.#claiming;
    await this.#drain(graceMs);
    for (const [run, { leases }] of this.#runs) {
      leases.drop(run);
      run.abort('the worker is stopping');
    }
    await this.#drain(LAST_WORDS_MS);
    this.#stopped.abort();
  }

  async #keepClaiming(): Promise<void> {
    const { client, handlers, concurrency, leaseMs, onError } = this.options;
    const { signal } = this.#stopping;
    const isStopping = (): boolean => signal.aborted;
    const tasks = Object.keys(handlers);
    while (!isStopping()) {
      const max = Math.floor(concurrency) - this.#runs.size;
      try {
        if (max <= 0) await new Promise<void>((resolve) => (this.#onRoom = resolve));
        else
          this.#begin(await client.claim({ tasks, max, leaseMs, waitMs: CLAIM_WAIT_MS }, signal));
      } catch (error) {
        if (!isStopping()) onError(error);
        await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  #begin(items: ClaimedItem[]): void {
    const leases = new Leases(this.options.client, this.options.leaseMs);
    for (const item of items) {
      const run = new HandlerRun(item);
      leases.hold(run);
      const done = this.#perform(item, run, leases).finally(() => {
        this.#runs.delete(run);
        this.#onRoom?.();
      });
      this.#runs.set(run, { done, leases });
    }
  }

  async #perform(item: ClaimedItem, run: HandlerRun, leases: Leases): Promise<void> {
    const { handlers, timeoutMs, onError } = this.options;
    const handler = entriesFor(handlers, `${item.schema}/${item.task}`).at(-1) as Handler;
    const outcome = await run.perform(handler, timeoutMs);
    leases.drop(run);
    const trouble = await this.#reporter.report(item, outcome);
    if (trouble !== undefined) onError(trouble, item);
  }

  async #drain(ms: number): Promise<void> {
    const patience = new AbortController();
    const reported = Promise.all([...this.#runs.values()].map(({ done }) => done));
    await Promise.race([reported, sleep(Math.min(ms, LONGEST_TIMEOUT_MS), undefined, patience)]);
    patience.abort();
  }
}

function printError(error: unknown, item?: ClaimedItem): void {
  // As JSON, since the text may be a partner's.
  console.error(`tutti: ${item ? `${item.id}: ` : ''}${JSON.stringify(messageOf(error))}`);
}
