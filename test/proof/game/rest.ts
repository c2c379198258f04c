/** What the game shows while no message is on its way. */
import { isDeepStrictEqual } from 'node:util';
import { read } from './data.js';
import { start } from './effects.js';
import { isStuck, type Opening, openings, overlap, starterOf } from './enabling.js';
import { type Offer, silentSteps } from './moves.js';
import type { State } from './state.js';
import { isOverdue } from './timers.js';

export function isAtRest(state: State): boolean {
  const isLate = (opening: Opening) => starterOf(opening) === 'timer' && isOverdue(state, opening);
  if (state.jobs.some(({ phase }) => phase === 'abandoned')) return false;
  return silentSteps(state).next().done === true && !openings(state).some(isLate);
}

export function hasStuckRun(state: State): boolean {
  return state.runs.some((run) => isStuck(state, run));
}

export function heldItems({ jobs }: State): string[] {
  return jobs.flatMap(({ item }) => item ?? []).sort();
}

/** Whether these are the offers of some set of disjoint bindings to which none can be added. */
export function offersExactly(state: State, offers: Offer[]): boolean {
  const matches = (open: Opening[], unmatched: Offer[]): boolean => {
    const [first] = open;
    if (!first) return unmatched.length === 0;
    const isAlternative = (other: Opening) => overlap(first, other);
    return open.filter(isAlternative).some((chosen) => {
      const left = without(unmatched, offersOf(state, chosen));
      return (
        !!left &&
        matches(
          open.filter((other) => !overlap(chosen, other)),
          left,
        )
      );
    });
  };
  return matches(claimable(state), offers);
}

/** Every offer that some binding would give, for explaining a violation. */
export function possibleOffers(state: State): Offer[] {
  return claimable(state).flatMap((opening) => offersOf(state, opening));
}

function claimable(state: State): Opening[] {
  return openings(state).filter((opening) => starterOf(opening) === 'claim');
}

function offersOf(state: State, opening: Opening): Offer[] {
  const { task, past } = opening;
  if (!task.each) return [{ task: task.name, input: read(past, task.reads) }];
  const started = state.copy();
  const { id } = start(started, opening);
  const instances = claimable(started).filter(({ run }) => run.id.startsWith(id));
  return instances.flatMap((instance) => offersOf(started, instance));
}

function without(offers: Offer[], [first, ...rest]: Offer[]): Offer[] | undefined {
  if (!first) return offers;
  const index = offers.findIndex((offer) => isDeepStrictEqual(offer, first));
  return index < 0 ? undefined : without(offers.toSpliced(index, 1), rest);
}
