import { setTimeout as sleep } from 'node:timers/promises';
import type { ClaimedItem } from '../api/types.js';
import type { Turn } from '../choreography/turn.js';
import { HandlerRun } from '../client/handler-run.js';
import type { Binding, Bindings } from './bindings/bindings.js';
import { callFor } from './bindings/report.js';
import { fitInAnswer } from './offers.js';
import type { Store } from './store/store.js';
import type { TurnLoop } from './turn-loop.js';

const STOP_GRACE_MS = 5000;

/** The binding of one task of one schema, and how busy it is. */
interface Bench {
  /** `PUBLISHER/NAME/TASK`. */
  name: string;
  binding?: Binding;
  running: number;
  /** Work that is claimed for it in the current turn. */
  promised: number;
  /** Whether older work may be waiting on offer. New work then queues behind it. */
  hasBacklog: boolean;
  isRefilling: boolean;
}

interface Running {
  run: HandlerRun;
  kind: Binding['kind'];
  done: Promise<void>;
  /** A later attempt, which waits to see how this one ends. */
  next?: { item: ClaimedItem; isWithdrawn: boolean };
}

/** Runs the daemon's handlers and bindings. Work beyond their capacity waits on disk, as an ordinary offer. */
export class HandlerPool {
  /** By schema and task. */
  readonly #benches = new Map<string, Map<string, Bench>>();
  /** Those that have work promised or waiting. */
  readonly #busy = new Set<Bench>();
  readonly #runs = new Map<string, Running>();
  #loop?: TurnLoop;
  #isStopping = false;

  constructor(
    private bindings: Bindings,
    private readonly store: Store,
  ) {}

  attach(loop: TurnLoop): void {
    this.#loop = loop;
    loop.on('early', (work) => work.forEach((item) => this.#begin(item, loop)));
    loop.on('turn', (turn) => this.#observe(turn, loop));
    this.rebind(this.bindings);
  }

  /** Attempts that are under way go on as they began. Work on offer is taken up in the next turn. */
  rebind(bindings: Bindings): void {
    this.bindings = bindings;
    for (const ofSchema of this.#benches.values()) {
      for (const bench of ofSchema.values()) bench.binding = bindings.find(bench.name);
    }
    const views = this.#loop?.peer.catalog.views((...task) => this.has(...task)) ?? [];
    for (const { schema, handlers } of views) {
      for (const task of handlers) {
        const bench = this.#benchFor(schema, task);
        bench.hasBacklog = true;
        this.#busy.add(bench);
      }
    }
  }

  has(schema: string, task: string): boolean {
    return this.#benchFor(schema, task).binding !== undefined;
  }

  takes(schema: string, task: string): boolean {
    const bench = this.#benchFor(schema, task);
    if (!bench.binding) return false;
    this.#busy.add(bench);
    bench.hasBacklog ||= this.#roomAt(bench) <= 0;
    if (!bench.hasBacklog) bench.promised++;
    return !bench.hasBacklog;
  }

  /** Gives running handlers a moment. What is still unfinished is offered again at the next start. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    const finished = Promise.all([...this.#runs.values()].map(({ done }) => done));
    const patience = new AbortController();
    await Promise.race([finished, sleep(STOP_GRACE_MS, undefined, patience)]);
    patience.abort();
    const unfinished = [...this.#runs.values()];
    this.#runs.clear();
    for (const { run } of unfinished) run.abort('the daemon is stopping');
  }

  /** There is none while the store fails: each lost turn would run the same handlers again. */
  #roomAt({ binding, running, promised }: Bench): number {
    return this.#isStopping || this.#loop?.failure
      ? 0
      : (binding?.concurrency ?? 0) - running - promised;
  }

  #observe({ notices }: Turn, loop: TurnLoop): void {
    const withdrawn = new Set<string>();
    for (const notice of notices) if (notice.kind === 'withdrawn') withdrawn.add(notice.id);
    for (const id of withdrawn) {
      const running = this.#runs.get(id);
      if (running?.next) running.next.isWithdrawn = true;
      // Cutting a call or a command short would leave an undo in doubt of what it had done.
      if (running?.kind === 'handler') running.run.abort('the work was withdrawn');
    }
    for (const notice of notices) {
      if (notice.kind !== 'granted' || !notice.toHandler) continue;
      this.#begin(notice.item, loop, withdrawn.has(notice.item.id));
    }
    for (const bench of this.#busy) {
      bench.promised = 0;
      if (bench.isRefilling) continue;
      if (!bench.hasBacklog || !bench.binding) this.#busy.delete(bench);
      else void this.#refill(bench, loop);
    }
  }

  async #refill(bench: Bench, loop: TurnLoop): Promise<void> {
    const limit = this.#roomAt(bench);
    if (limit <= 0) return;
    bench.isRefilling = true;
    const offers = await this.store.offers({ tasks: [bench.name], limit });
    const ids = fitInAnswer(offers);
    bench.hasBacklog = offers.length === limit || ids.length < offers.length;
    bench.promised += ids.length;
    for (const id of ids) loop.post({ kind: 'claim', id, leaseMs: null });
    bench.isRefilling = false;
  }

  #begin(item: ClaimedItem, loop: TurnLoop, isWithdrawn = false): void {
    const { id, schema, task, attempt } = item;
    const earlier = this.#runs.get(id);
    if (earlier) {
      if (attempt > earlier.run.attempt) earlier.next = { item, isWithdrawn };
      return;
    }
    if (isWithdrawn) {
      // An undo waits to be told that this attempt did nothing.
      loop.post({ kind: 'fault', id, attempt, message: 'it never began', isInDoubt: attempt > 1 });
      return;
    }
    const bench = this.#benchFor(schema, task);
    const { binding } = bench;
    if (!binding) loop.post({ kind: 'release', id });
    if (!binding || this.#isStopping) return;
    const run = new HandlerRun(item);
    bench.promised = Math.max(0, bench.promised - 1);
    const outcome = run.perform(binding.handler, binding.timeoutMs);
    if (!(outcome instanceof Promise)) {
      loop.postResult(callFor(outcome, binding));
      return;
    }
    bench.running++;
    const done = outcome.then((result) => {
      bench.running--;
      const next = this.#runs.get(id)?.next;
      if (!this.#runs.delete(id)) return;
      loop.postResult(callFor(result, binding));
      if (next && 'fault' in result) this.#begin(next.item, loop, next.isWithdrawn);
    });
    this.#runs.set(id, { run, kind: binding.kind, done });
  }

  #benchFor(schema: string, task: string): Bench {
    let ofSchema = this.#benches.get(schema);
    if (!ofSchema) this.#benches.set(schema, (ofSchema = new Map<string, Bench>()));
    let bench = ofSchema.get(task);
    if (!bench) {
      const name = `${schema}/${task}`;
      const binding = this.bindings.find(name);
      bench = { name, binding, running: 0, promised: 0, hasBacklog: false, isRefilling: false };
      ofSchema.set(task, bench);
    }
    return bench;
  }
}
