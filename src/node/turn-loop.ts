import { EventEmitter } from 'node:events';
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises';
import { messageOf, TuttiError } from '../api/errors.js';
import type { ClaimedItem } from '../api/types.js';
import { Peer, type PeerOptions } from '../choreography/peer.js';
import type { Answer, Input, Time, Turn } from '../choreography/turn.js';
import { now } from './clock.js';
import { Intake, type Reply, type Request } from './intake.js';
import type { Logger } from './logger.js';
import type { Store } from './store/store.js';

const CALLERS_PER_TURN = 256;
const WAKES_PER_TURN = 256;
const RECOVERY_DELAY_MS = 500;
const FAILURE_LASTS_MS = 5000;
/** Timers are set anew at least this often, so that they follow a clock that jumps forward. */
const LONGEST_SLEEP_MS = 10_000;

interface TurnEvents {
  /** Work whose handlers may begin while its turn is still open. */
  early: [work: ClaimedItem[]];
  /** A turn, once it is on disk. */
  turn: [turn: Turn];
}

/**
 * One turn takes the waiting input, steps the agents, and commits once. Only then do envelopes
 * leave and callers get answers. Turns grow with load by themselves; nothing waits for a batch.
 */
export class TurnLoop extends EventEmitter<TurnEvents> {
  #failure?: { message: string; at: number };
  readonly #intake = new Intake();
  /** Handlers' results, which may still join the turn that gave out their work. */
  #results: Input[] = [];
  /** No later than the earliest due time on the agenda. */
  #agendaDue = 0;
  #running?: Promise<void>;
  #timer?: { at: number; handle: NodeJS.Timeout };
  #isStopped = false;
  #hasNewCaller = false;

  private constructor(
    public peer: Peer,
    private readonly options: () => PeerOptions,
    private readonly store: Store,
    private readonly log: Logger,
  ) {
    super();
  }

  static async open(options: () => PeerOptions, store: Store, log: Logger): Promise<TurnLoop> {
    const saved = await store.restore();
    const loop = new TurnLoop(new Peer(options(), saved), options, store, log);
    loop.#wakeAll(saved.interrupted);
    return loop;
  }

  /** Why the last commit failed, if that was only just now. */
  get failure(): string | undefined {
    const failure = this.#failure;
    return failure && performance.now() < failure.at + FAILURE_LASTS_MS
      ? failure.message
      : undefined;
  }

  /** Resolves once what the input changed is on disk. */
  submit(input: Input): Promise<Reply> {
    if (this.#isStopped)
      return Promise.reject(new TuttiError('unavailable', 'The daemon is stopping.'));
    const caller = Promise.withResolvers<Reply>();
    this.#intake.add({ input, caller });
    this.#kick();
    return caller.promise;
  }

  post(input: Input): void {
    this.#intake.add({ input, caller: undefined });
    this.#kick();
  }

  postResult(input: Input): void {
    this.#results.push(input);
    this.#kick();
  }

  /** Node accepts one connection in each round of its event loop, so others may be queued behind. */
  noteConnection(): void {
    this.#hasNewCaller = true;
  }

  /** Finishes what is already waiting. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#running;
    clearTimeout(this.#timer?.handle);
  }

  #kick(): void {
    if (!this.#isStopped) this.#running ??= this.#run().catch(crash);
  }

  async #run(): Promise<void> {
    do {
      await this.#letInputIn();
      const results = this.#results.splice(0);
      const requests = this.#intake.take(performance.now(), results.length > 0);
      try {
        await this.#turn(requests, results);
      } catch (error) {
        await this.#recover(error, requests, results);
      }
    } while (this.#hasInput && !(this.#isStopped && this.failure));
    this.#running = undefined;
    this.#answer(
      this.#intake.takeAll(),
      () => new TuttiError('unavailable', 'The daemon is stopping.'),
    );
    this.#setTimer();
  }

  get #hasInput(): boolean {
    const isDue = !this.#isStopped && this.peer.dueAt <= performance.now();
    return isDue || !this.#intake.isEmpty || this.#results.length > 0;
  }

  /** All I/O that is ready comes in first, which is what makes turns grow with load. */
  async #letInputIn(): Promise<void> {
    let rounds = 0;
    do {
      this.#hasNewCaller = false;
      await nextTick();
    } while ((this.#hasNewCaller as boolean) && ++rounds < CALLERS_PER_TURN);
  }

  async #turn(requests: Request[], results: Input[]): Promise<void> {
    const time = now();
    const isDue = time.wall >= this.#agendaDue;
    const wakes = isDue ? (await this.store.due(time.wall, WAKES_PER_TURN)).map(wake) : [];
    const early = await this.#step(
      [...results, ...requests.map(({ input }) => input), ...wakes],
      time,
    );
    if (early.length > 0) {
      this.emit('early', early);
      if (this.#results.length < early.length) await nextTick();
      const quick = this.#results.splice(0);
      results.push(...quick);
      await this.#step(quick, time);
    }

    const turn = this.peer.finish();
    if (turn.commit) {
      await this.store.commit(turn.commit);
      if (this.#failure) this.log.info({}, 'The store takes commits again.');
      this.#failure = undefined;
    }
    await this.#trackAgenda(turn, isDue);
    this.emit('turn', turn);
    this.#answer(requests, (input) => turn.answers.get(input));
  }

  async #step(inputs: Input[], time: Time): Promise<ClaimedItem[]> {
    return this.peer.step(await this.store.load(this.peer.admit(inputs, time)));
  }

  async #trackAgenda({ commit }: Turn, wasDue: boolean): Promise<void> {
    if (wasDue || commit?.shelved.length || commit?.presences.length)
      this.#agendaDue = await this.store.nextDue();
    for (const { dueAt } of commit?.agenda ?? []) {
      if (dueAt !== null && dueAt >= 0) this.#agendaDue = Math.min(this.#agendaDue, dueAt);
    }
  }

  /** A failed turn is a crash without the restart: partners resend, and callers are told to retry. */
  async #recover(error: unknown, requests: Request[], results: Input[]): Promise<void> {
    const failure = `The store cannot be written: ${messageOf(error)}.`;
    if (failure !== this.failure)
      this.log.error({ err: error }, `${failure} Nothing is lost; trying again.`);
    this.#failure = { message: failure, at: performance.now() };
    this.#answer(requests, () => new TuttiError('unavailable', `${failure} Try again later.`));
    await sleep(RECOVERY_DELAY_MS);

    const saved = await this.store.restore();
    this.peer = new Peer(this.options(), saved);
    this.#agendaDue = 0;
    // Keeping the results spares their handlers a second run.
    this.#results = [...results, ...this.#results];
    this.#wakeAll(saved.interrupted);
  }

  #wakeAll(ids: string[]): void {
    for (const id of ids) this.#intake.add({ input: wake(id), caller: undefined });
  }

  #answer(requests: Request[], answerTo: (input: Input) => Answer | undefined): void {
    for (const { input, caller } of requests) {
      if (!caller) continue;
      const answer = answerTo(input);
      if (answer instanceof TuttiError) caller.reject(answer);
      else caller.resolve(answer);
    }
  }

  #setTimer(): void {
    const { wall, uptime } = now();
    const at = Math.min(
      uptime + this.#agendaDue - wall,
      this.peer.dueAt,
      uptime + LONGEST_SLEEP_MS,
    );
    if (this.#isStopped || (this.#timer && this.#timer.at <= at)) return;
    clearTimeout(this.#timer?.handle);
    const handle = setTimeout(
      () => {
        this.#timer = undefined;
        this.#kick();
      },
      Math.max(0, at - uptime),
    );
    this.#timer = { at, handle };
  }
}

function wake(id: string): Input {
  return { kind: 'wake', id };
}

/** A loop that cannot even read its store again must not leave a daemon that looks alive. */
function crash(error: unknown): void {
  process.nextTick(() => {
    throw error;
  });
}
