import type { Budget } from './budget.js';
import type { Move, Obstacle } from './game.js';
import { countOf, keyOf, type Marking, type Slot } from './marking.js';
import type { Step } from './steps.js';
import type { Lead, StubbornSets } from './stubborn.js';

/** A marking, and the way that a search came to it. */
export interface Trail {
  marking: Marking;
  last?: { move: Move; from: Trail };
}

/** Visits each marking that `movesFrom` leads to once, and returns the first trail that `isEnd`. */
export type Traversal = (
  start: Trail,
  isEnd: (trail: Trail) => boolean,
  movesFrom: (trail: Trail) => Iterable<Move>,
) => Trail | undefined;

export interface Goal {
  /** Nothing once the goal is met. */
  obstacle(trail: Trail, budget: Budget): Obstacle | undefined;
  /** Slots whose tokens a search should move last. */
  keep: readonly Slot[];
  /** Whether a step is known to be of no use for it. */
  ignores?(step: Step): boolean;
}

/** The goal of having tokens in all of these slots: two, in one that is listed twice. */
export function covering(slots: readonly Slot[]): Goal {
  const wanted = new Map<Slot, number>();
  for (const slot of slots) wanted.set(slot, (wanted.get(slot) ?? 0) + 1);
  return {
    keep: slots,
    obstacle({ marking }) {
      for (const [slot, count] of wanted) {
        if (countOf(marking, slot) < count) return { fill: [slot] };
      }
      return undefined;
    },
  };
}

/** Finds a way to the goal if there is one, following only the steps that bear on it. */
export function seek(
  sets: StubbornSets,
  start: Trail,
  goal: Goal,
  budget: Budget,
  traverse: Traversal = depthFirst,
): Trail | undefined {
  const obstacles = new WeakMap<Trail, Obstacle | undefined>();
  const isEnd = (trail: Trail): boolean =>
    obstacles.set(trail, goal.obstacle(trail, budget)).get(trail) === undefined;
  const spoils = ({ step }: Lead): number =>
    Number(step.takes.some((slot) => goal.keep.includes(slot)));

  return traverse(start, isEnd, function* (trail) {
    const leads = sets.against(obstacles.get(trail) as Obstacle, trail.marking, budget);
    for (const { step, aim } of leads.sort((a, b) => spoils(a) - spoils(b))) {
      if (!goal.ignores?.(step)) yield* sets.game.moves(step, trail.marking, budget, aim);
    }
  });
}

/** Quick to find some way, even among very many. */
export const depthFirst: Traversal = (start, isEnd, movesFrom) => {
  if (isEnd(start)) return start;
  const seen = new Set([keyOf(start.marking)]);
  const stack = [{ from: start, moves: movesFrom(start)[Symbol.iterator]() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.moves.next();
    if (next.done) {
      stack.pop();
    } else if (isNew(seen, next.value.marking)) {
      const trail = extend(top.from, next.value);
      if (isEnd(trail)) return trail;
      stack.push({ from: trail, moves: movesFrom(trail)[Symbol.iterator]() });
    }
  }
  return undefined;
};

/** Finds the way that passes the fewest joins. */
export const shortestFirst: Traversal = (start, isEnd, movesFrom) => {
  const seen = new Set<string>();
  for (let level = [start]; level.length > 0;) {
    const longer: Trail[] = [];
    for (const trail of level) {
      if (!isNew(seen, trail.marking)) continue;
      if (isEnd(trail)) return trail;
      for (const move of movesFrom(trail)) {
        (move.step.joins ? longer : level).push(extend(trail, move));
      }
    }
    level = longer;
  }
  return undefined;
};

export function extend(from: Trail, move: Move): Trail {
  return { marking: move.marking, last: { move, from } };
}

/** The moves of a trail in order, or only those since an earlier point of it. */
export function movesOf(trail: Trail, since?: Trail): Move[] {
  const moves: Move[] = [];
  for (let at = trail; at.last && at !== since; at = at.last.from) moves.push(at.last.move);
  return moves.reverse();
}

function isNew(seen: Set<string>, marking: Marking): boolean {
  return seen.size < seen.add(keyOf(marking)).size;
}
