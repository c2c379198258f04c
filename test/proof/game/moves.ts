/** The game's moves. Each gives the states that may follow, and leaves its own as it was. */
import { isDeepStrictEqual } from 'node:util';
import { type Fields, read } from './data.js';
import {
  addItems,
  sendItems,
  cancel,
  scopeEndedBy,
  collected,
  complete,
  endRun,
  goOn,
  mayGoOn,
  openRun,
  start,
} from './effects.js';
import {
  hasReachedThreshold,
  holdsMutex,
  isEmpty,
  isStopping,
  type Opening,
  openings,
  starterOf,
} from './enabling.js';
import type { Rules } from './net.js';
import { type Ending, type Job, ROOT, type Run, State } from './state.js';
import { dropOldestClock, isDue, windClocks } from './timers.js';

export interface Offer {
  task: string;
  /** Unknown for a claim that was lost. */
  input?: Fields;
  /** The runs around it, innermost first. This only narrows a search among alike instances. */
  within?: { caller: string; index: number }[];
}

export interface Result {
  output: Fields;
  more?: unknown[];
}

export function begin(rules: Rules, input: Fields): State {
  return step(new State(rules), (next) => openRun(next, rules.root, input));
}

export function passTime(state: State, now: number): State {
  return Object.assign(state.copy(), { now });
}

/** Starts work on that task and input, which is then known by the id of its item. */
export function* claim(state: State, item: string, offer: Offer, scope = ROOT): Generator<State> {
  const { within = [] } = offer;
  for (const opening of openings(state)) {
    const { run, task, past } = opening;
    if (task.name !== offer.task || !run.id.startsWith(scope)) continue;
    if (starterOf(opening) !== 'claim') continue;
    if (task.each) {
      const next = state.copy();
      yield* claim(next, item, offer, start(next, opening).id);
    } else if (!offer.input || isDeepStrictEqual(offer.input, read(past, task.reads))) {
      if (!liesWithin(state, run, within)) continue;
      yield step(state, (next) => {
        start(next, opening).item = item;
        next.callersOf(run).forEach((job, depth) => (job.alias = within[depth].caller));
      });
    }
  }
}

export function accept(state: State, item: string, { output, more }: Result): State[] {
  const job = state.workOn(item);
  if (!job || hasLostToRival(state, job)) return [];
  return [
    stepJob(state, job, (next, same) => {
      if (more) sendItems(next, same, more);
      complete(next, same, output);
    }),
  ];
}

/**
 * A canceller waits for a round of messages, and a rival stop can overtake it meanwhile. Its result
 * then does not count, though what it has stopped stays stopped.
 */
export function cancelInVain(state: State, job: Job | undefined): State[] {
  if (!job?.task.cancels) return [];
  const next = stepJob(state, job, (next, same) => {
    abandon(same);
    cancel(next, same);
    next.note('a canceller overtaken');
  });
  return scopeEndedBy(state, job) || !mayGoOn(next, job) ? [next] : [];
}

/** Work is taken from its worker only if it has been withdrawn, or its scope is being stopped. */
export function withdraw(state: State, item: string): State[] {
  const job = state.workOn(item);
  if (!job) return [state];
  return isStopping(state, state.run(job.run))
    ? [stepJob(state, job, (_, same) => abandon(same))]
    : [];
}

export function cancelCase(state: State): State {
  if (state.outcome) return state;
  return step(state, (next) => {
    const root = next.run(ROOT);
    root.stop = { ...root.stop, byInitiator: true };
    next.note('cancel by the initiator');
  });
}

/** The steps that nobody asks for, and that must all be taken before the case is at rest. */
export function* silentSteps(state: State): Generator<State> {
  for (const job of state.jobs) yield* jobSteps(state, job);
  for (const opening of openings(state)) {
    if (starterOf(opening) === 'itself') yield startAlone(state, opening);
  }
  for (const run of state.runs.toReversed()) yield* endings(state, run);
}

/** The steps that nobody asks for, and that need not be taken. */
export function* optionalSteps(state: State): Generator<State> {
  yield* firings(state);
  for (const job of state.jobs) {
    if (isFinishing(job)) yield* cancelInVain(state, job);
    // Only a freed mutex shows when work that nobody holds was withdrawn from a stopping scope.
    if (holdsMutex(job) && isStopping(state, state.run(job.run))) {
      yield stepJob(state, job, (_, same) => abandon(same));
    }
  }
}

export function startAlone(state: State, opening: Opening): State {
  return step(state, (next) => start(next, opening));
}

function* firings(state: State): Generator<State> {
  const fire = (next: State, opening: Opening) => {
    dropOldestClock(next.run(opening.run.id), opening.task);
    start(next, opening);
  };
  for (const opening of openings(state)) {
    if (starterOf(opening) !== 'timer' || !isDue(state, opening)) continue;
    yield step(state, (next) => fire(next, opening));
  }
}

export function* jobSteps(state: State, job: Job): Generator<State> {
  const { phase } = job;
  const change = (how: (next: State, job: Job) => void) => stepJob(state, job, how);
  const unfinished = unfinishedRuns(job);

  if (isFinishing(job) && !hasLostToRival(state, job)) {
    yield change((next, same) => {
      next.note(unfinished > 0 && hasReachedThreshold(job) && 'each, threshold');
      complete(next, same, collected(job));
    });
  }
  for (const more of job.arriving) yield change((next, same) => addItems(next, same, more));
  if (phase === 'completed' && mayGoOn(state, job)) yield change(goOn);
  if (phase === 'stopping' || (phase === 'detached' && unfinished === 0)) {
    yield change((next, same) => next.remove(same));
  }
}

function isFinishing(job: Job): boolean {
  if (job.phase !== 'busy' || job.item !== undefined) return false;
  return unfinishedRuns(job) === 0 || hasReachedThreshold(job) || job.task.each?.wait === false;
}

function unfinishedRuns({ items, arriving, results }: Job): number {
  return items.length + arriving.flat().length - Object.keys(results).length;
}

function hasLostToRival(state: State, job: Job): boolean {
  return scopeEndedBy(state, job)?.stop?.winner !== undefined;
}

export function* endings(state: State, run: Run): Generator<State> {
  const end = (ending: Ending) => step(state, (next) => endRun(next, next.run(run.id), ending));
  const { winner, byInitiator } = run.stop ?? {};
  if (winner) return yield end(winner);
  if (byInitiator) yield end('cancelled');
  if (isEmpty(state, run)) yield end('completed');
}

function liesWithin(
  state: State,
  { caller }: Run,
  [around, ...further]: Required<Offer>['within'],
): boolean {
  if (!caller || !around) return !caller && !around;
  const job = state.job(caller.job);
  const namesake = state.jobs.find(({ alias }) => alias === around.caller);
  const isSame = namesake ? namesake === job : job.alias === undefined;
  return isSame && caller.index === around.index && liesWithin(state, state.run(job.run), further);
}

function abandon(job: Job): void {
  job.phase = 'abandoned';
  job.item = undefined;
}

function stepJob(state: State, { id }: Job, change: (next: State, same: Job) => void): State {
  return step(state, (next) => change(next, next.job(id)));
}

function step(state: State, change: (next: State) => unknown): State {
  const next = state.copy();
  change(next);
  windClocks(next);
  return next;
}
