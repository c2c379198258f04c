import { TuttiError } from '../api/errors.js';
import type {
  ClaimedItem,
  ClaimRequest,
  Completion,
  CompletionAnswer,
  ExtendRequest,
  Fault,
} from '../api/types.js';
import { withdrawn } from '../choreography/reports.js';
import type { Turn } from '../choreography/turn.js';
import { IdleWorker, type IdleWorkers } from './idle-workers.js';
import { fitInAnswer } from './offers.js';
import type { Store } from './store/store.js';
import type { TurnLoop } from './turn-loop.js';
import { Waiters } from './waiters.js';

const DEFAULT_LEASE_MS = 60_000;
const MAX_CLAIM = 1000;
/** How long a request waits for another organization's manager to decide. */
const VERDICT_WAIT_MS = 5000;
/** And how long, if it already has other work to hand over. */
const STRAGGLER_WAIT_MS = 250;
const ANY_TASK = '';

/** Where pull workers claim and complete work. */
export class WorkDesk {
  /** By task name. */
  readonly #offers = new Waiters<true>();
  readonly #grants = new Waiters<ClaimedItem>();
  readonly #verdicts = new Waiters<'accepted' | 'withdrawn'>();
  #isClosed = false;

  constructor(
    private readonly loop: TurnLoop,
    private readonly store: Store,
    private readonly idle: IdleWorkers,
  ) {
    loop.on('turn', (turn) => this.#observe(turn));
  }

  /** `signal` tells that the worker has gone away. */
  async claim(request: ClaimRequest, signal: AbortSignal): Promise<ClaimedItem[]> {
    const { ids, tasks, max = 1, waitMs = 0, leaseMs = DEFAULT_LEASE_MS } = request;
    const wanted = Math.min(max, MAX_CLAIM);
    const deadline = performance.now() + waitMs;
    const giveUpAt = deadline + VERDICT_WAIT_MS;
    const topic = tasks?.length === 1 ? (tasks[0]?.split('/').at(-1) ?? ANY_TASK) : ANY_TASK;
    const tried = new Set<string>();

    while (!signal.aborted && !this.#isClosed) {
      const offer = this.#offers.listen(topic);
      const limit = wanted + this.#grants.size + tried.size;
      const offers = await this.store.offers({ ids, tasks, limit });
      const free = fitInAnswer(
        offers.filter(({ id }) => !this.#grants.has(id) && !tried.has(id)).slice(0, wanted),
      );
      if (free.length === 0) {
        const worker = new IdleWorker(ids ? [] : tasks, wanted, leaseMs, () => offer.end(true));
        const items = await this.idle.during(
          worker,
          offer.within(deadline - performance.now(), signal),
        );
        if (items.length > 0 || !offer.heard) return items;
        tried.clear();
        continue;
      }
      offer.cancel();
      for (const id of free) tried.add(id);
      const items = await this.#claimAll(free, leaseMs, giveUpAt - performance.now(), signal);
      if (items.length > 0 || performance.now() > giveUpAt - STRAGGLER_WAIT_MS) return items;
    }
    return [];
  }

  complete(completions: Completion[]): Promise<CompletionAnswer[]> {
    return Promise.all(completions.map((each) => answer(each.id, this.#completeOne(each))));
  }

  fail(faults: Fault[]): Promise<CompletionAnswer[]> {
    return Promise.all(
      faults.map((fault) => answer(fault.id, this.loop.submit({ kind: 'fault', ...fault }))),
    );
  }

  /** With `waitMs`, a worker learns of a withdrawal as it happens. */
  async extend(
    { ids, leaseMs, waitMs = 0 }: ExtendRequest,
    signal: AbortSignal,
  ): Promise<CompletionAnswer[]> {
    const waiters = ids.map((id) => this.#verdicts.listen(id));
    const answers = await Promise.all(
      ids.map((id) => answer(id, this.loop.submit({ kind: 'extend', id, leaseMs }))),
    );
    if (answers.every(({ ok }) => ok) && ids.length > 0)
      await Promise.race(waiters.map((waiter) => waiter.within(waitMs, signal)));
    for (const waiter of waiters) waiter.cancel();
    return answers.map((each, index) =>
      waiters[index]?.heard === 'withdrawn'
        ? { id: each.id, ok: false, error: withdrawn().toJSON() }
        : each,
    );
  }

  close(): void {
    this.#isClosed = true;
    for (const waiters of [this.#offers, this.#grants, this.#verdicts]) waiters.close();
  }

  async #claimAll(
    ids: string[],
    leaseMs: number,
    patienceMs: number,
    signal: AbortSignal,
  ): Promise<ClaimedItem[]> {
    const waiters = ids.map((id) => this.#grants.listen(id));
    const giveUp = (): void => waiters.forEach((waiter) => waiter.cancel());
    signal.addEventListener('abort', giveUp);
    try {
      await Promise.all(ids.map((id) => this.#submitClaim(id, leaseMs)));
      const waitMs = waiters.some(({ heard }) => heard) ? STRAGGLER_WAIT_MS : patienceMs;
      const grants = await Promise.all(waiters.map((waiter) => waiter.within(waitMs)));
      const items = grants.filter((item) => item !== undefined);
      if (!signal.aborted) return items;
      for (const { id } of items) this.loop.post({ kind: 'release', id });
      return [];
    } finally {
      signal.removeEventListener('abort', giveUp);
      giveUp();
    }
  }

  /** Work of a damaged case is passed over, so that it cannot block the work behind it. */
  async #submitClaim(id: string, leaseMs: number): Promise<void> {
    try {
      await this.loop.submit({ kind: 'claim', id, leaseMs });
    } catch (error) {
      if (!(error instanceof TuttiError) || error.retryable) throw error;
      this.#grants.tell(id, undefined);
    }
  }

  async #completeOne(completion: Completion): Promise<void> {
    const { id } = completion;
    const submit = (): Promise<number> =>
      this.loop
        .submit({ kind: 'complete', id, completion, byHandler: false })
        .then(() => VERDICT_WAIT_MS);
    const verdict = await this.#verdicts.after(id, submit);
    if (verdict === 'withdrawn') throw withdrawn();
    if (!verdict)
      throw new TuttiError('pending', 'The result is stored, and awaits its verdict. Ask again.');
  }

  #observe({ notices, commit }: Turn): void {
    for (const notice of notices) {
      const { kind } = notice;
      if (kind === 'accepted' || kind === 'withdrawn') this.#verdicts.tell(notice.id, kind);
      if (kind === 'lost' || kind === 'withdrawn') this.#grants.tell(notice.id, undefined);
      if (kind === 'granted' && !notice.toHandler) {
        const { id } = notice.item;
        const isTaken = this.idle.handOver(notice.item) || this.#grants.tell(id, notice.item);
        if (!isTaken) this.loop.post({ kind: 'release', id });
      }
    }
    this.idle.endTurn();
    for (const { task } of commit?.agenda ?? []) {
      if (task === null) continue;
      this.#offers.tell(task, true);
      this.#offers.tell(ANY_TASK, true);
    }
  }
}

/** One item's refusal does not affect the others of its request. */
async function answer(id: string, outcome: Promise<unknown>): Promise<CompletionAnswer> {
  try {
    await outcome;
    return { id, ok: true };
  } catch (error) {
    if (!(error instanceof TuttiError)) throw error;
    return { id, ok: false, error: error.toJSON() };
  }
}
