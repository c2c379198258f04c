/** Searches for a run of the token game that explains a history. */
import { isDeepStrictEqual } from 'node:util';
import {
  accept,
  begin,
  cancelCase,
  cancelInVain,
  claim,
  optionalSteps,
  passTime,
  silentSteps,
  withdraw,
} from './game/moves.js';
import type { Rules } from './game/net.js';
import { hasStuckRun, heldItems, isAtRest, offersExactly, possibleOffers } from './game/rest.js';
import { hasten } from './game/shortcuts.js';
import type { State } from './game/state.js';
import { markLearned } from './game/timers.js';
import { type Action, brief, type History, type Observation, type Rest } from './history.js';

/** Many alike tokens or instances at once can outgrow the search. That is reported, never passed. */
const MOST_POSITIONS = 200_000;

export type Judgement =
  | { verdict: 'allowed'; exercised: readonly string[] }
  | { verdict: 'forbidden'; reason: string }
  | { verdict: 'undecided' };

interface Position {
  /** How many observations are explained. */
  index: number;
  state: State;
  /** Submitted, and yet to take effect. */
  pending: Action[];
  /** Whether the game has stood still since the last rest. */
  isStill: boolean;
}

/**
 * Depth first, and each step as late as it can be: the game moves only when the next observation
 * needs it to, or has turned out to.
 */
export function linearize(rules: Rules, { input, observations }: History): Judgement {
  const first = { index: 0, state: hasten(begin(rules, input)), pending: [], isStill: false };
  const path = [{ position: first as Position, options: successors(first, observations[0]) }];
  const deadEnds = new DeadEnds();
  let furthest: Position = first;

  for (let visited = 0, last; (last = path.at(-1)); visited++) {
    if (visited > MOST_POSITIONS) return { verdict: 'undecided' };
    const { done, value: position } = last.options.next();
    if (done) {
      deadEnds.add(last.position);
      path.pop();
    } else if (position.index === observations.length) {
      return { verdict: 'allowed', exercised: position.state.exercised };
    } else if (!deadEnds.has(position)) {
      const isFurther = position.index - furthest.index || Number(isAtRest(position.state));
      if (isFurther > 0) furthest = position;
      path.push({ position, options: successors(position, observations[position.index]) });
    }
  }
  const { index, state } = furthest;
  const view = { offers: possibleOffers(state), held: heldItems(state), outcome: state.outcome };
  return { verdict: 'forbidden', reason: `No run explains line ${index}. One had ${brief(view)}.` };
}

function* successors(position: Position, observation: Observation): Generator<Position> {
  const { index, state, pending } = position;
  const moved = (next: State, taken?: Action): Position => {
    return {
      index,
      state: hasten(next),
      pending: pending.filter((it) => it !== taken),
      isStill: false,
    };
  };
  yield* explanations(position, observation);
  // Whatever could be done before a submission can be done after it as well.
  if (observation.kind === 'submitted') return;

  const answered = observation.kind === 'answered' ? observation.action : undefined;
  const taking = function* (matches: (action: Action) => unknown) {
    for (const action of pending.filter(matches)) {
      for (const next of effectsOf(state, action)) yield moved(next, action);
    }
  };
  // The likeliest moves come first.
  yield* taking((action) => action.succeeded && action === answered);
  for (const next of silentSteps(state)) yield moved(next);
  yield* taking((action) => action.succeeded && action !== answered);
  for (const next of optionalSteps(state)) yield moved(next);
  yield* taking((action) => !action.succeeded);
}

/** A claim that failed may have started its work all the same, just as that was stopped. */
function effectsOf(state: State, action: Action): Iterable<State> {
  switch (action.kind) {
    case 'claim':
      return claim(state, action.item, action.offer);
    case 'complete':
      return action.succeeded
        ? accept(state, action.item, action.result)
        : cancelInVain(state, state.workOn(action.item));
    case 'cancel':
      return [cancelCase(state)];
  }
}

/** The positions after an observation, if the game agrees with it as it stands. */
function explanations(position: Position, observation: Observation): Position[] {
  const { state, pending, isStill } = position;
  const after = (changes?: Partial<Position>) => ({
    ...position,
    index: position.index + 1,
    ...changes,
  });
  switch (observation.kind) {
    case 'submitted':
      return [after({ pending: [...pending, observation.action] })];
    case 'answered': {
      const { action } = observation;
      if (action.succeeded) return pending.includes(action) ? [] : [after()];
      // An offer that stood at the last rest can be lost only to something that has happened since.
      if (isStill) return [];
      const others = pending.filter((other) => other !== action);
      return withdraw(state, action.item).map((next) => after({ state: next, pending: others }));
    }
    case 'withdrawn':
      return withdraw(state, observation.item).map((next) => after({ state: next }));
    case 'clock':
      return [after({ state: passTime(state, observation.now) })];
    case 'ended': {
      const { status, output = state.outcome?.output } = observation;
      const agrees =
        state.outcome?.status === status && isDeepStrictEqual(state.outcome.output, output);
      return agrees ? [after()] : [];
    }
    case 'rest':
      return restsSo(state, observation)
        ? [after({ state: markLearned(state), isStill: true })]
        : [];
  }
}

function restsSo(state: State, { offers, held, isRunning, reportedStuck, isLong }: Rest): boolean {
  if (isRunning === !!state.outcome || !isDeepStrictEqual(heldItems(state), held)) return false;
  if (!isAtRest(state) || !offersExactly(state, offers)) return false;
  return reportedStuck === hasStuckRun(state) || !(reportedStuck || isLong);
}

/** Keys are dear, and most searches never turn back, so they are made only where one has. */
class DeadEnds {
  readonly #byIndex: Set<string>[] = [];

  add(position: Position): void {
    (this.#byIndex[position.index] ??= new Set()).add(keyOf(position));
  }

  has(position: Position): boolean {
    return this.#byIndex[position.index]?.has(keyOf(position)) ?? false;
  }
}

function keyOf({ state, pending, isStill }: Position): string {
  const actions = pending.map((action) => (action.kind === 'cancel' ? action.kind : action.item));
  return `${isStill} ${actions} ${state.key()}`;
}
