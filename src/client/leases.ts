import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from './client.js';
import type { HandlerRun } from './handler-run.js';

/** Quick work needs no renewal, and each one costs the daemon a commit. */
const PAUSE_MS = 250;
const LONGEST_WAIT_MS = 60_000;

/** Renews the leases of one claim, and aborts the runs whose work is withdrawn or has lost its lease. */
export class Leases {
  readonly #runs = new Set<HandlerRun>();
  readonly #over = new AbortController();

  constructor(
    private readonly client: Client,
    private readonly leaseMs: number,
  ) {}

  hold(run: HandlerRun): void {
    if (this.#runs.add(run).size === 1) void this.#keep();
  }

  drop(run: HandlerRun): void {
    if (this.#runs.delete(run) && this.#runs.size === 0) this.#over.abort();
  }

  async #keep(): Promise<void> {
    const { client, leaseMs } = this;
    const { signal } = this.#over;
    const waitMs = Math.min(leaseMs / 3, LONGEST_WAIT_MS);
    while (await sleep(Math.min(PAUSE_MS, waitMs), true, { signal }).catch(() => false)) {
      const held = [...this.#runs];
      const ids = held.map(({ id }) => id);
      // A daemon that is away is asked again, and then says whether the leases have lasted.
      const answers = await client.extend({ ids, leaseMs, waitMs }, signal).catch(() => []);
      for (const [index, run] of held.entries()) {
        const error = answers[index]?.error;
        if (!error || error.retryable || !this.#runs.has(run)) continue;
        this.drop(run);
        run.abort(error.message);
      }
    }
  }
}
