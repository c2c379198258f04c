import assert from 'node:assert/strict';
import type { Transition } from '../graph.js';
import { Budget, unlessLimited } from './budget.js';
import { sureFeeders } from './feeders.js';
import { Flow } from './flow.js';
import { Game, type Gate } from './game.js';
import {
  debtSlot,
  holds,
  isReminded,
  type Marking,
  markingOf,
  placeSlot,
  type Slot,
  taskSlot,
} from './marking.js';
import { covering, seek } from './search.js';
import { StubbornSets } from './stubborn.js';

export interface RegionState {
  /** The number of tokens by place id. */
  tokens: ReadonlyMap<number, number>;
  /** The number of runs by task id. */
  busy: ReadonlyMap<number, number>;
  debts: readonly { task: number; place: number }[];
}

/** The most steps that one decision may take. */
const LOOKAHEAD_LIMIT = 500_000;

const SHUT: Gate = { obstacle: () => ({ fill: [] }) };

/**
 * Decides an OR-join as YAWL does: it is enabled when some input is marked, and no run without it
 * leads to a marking of those inputs and one more. In such runs other OR-joins act as XOR-joins.
 * A mutex only delays a task, so it is left out; the join's own `while` is for the caller to check.
 * A state does not say which reminders have come, so each busy or enabled task may still have one.
 */
export class Lookahead {
  readonly #sets: StubbornSets;
  readonly #feeders: Map<Slot, Set<Slot>>;

  /** @param transitions The join, and at least the tasks that its plan watches. */
  constructor(transitions: readonly Transition[], join: number) {
    const own = transitions.find(({ id }) => id === join);
    assert(own, 'The join must be among the transitions.');
    this.#feeders = sureFeeders(new Flow(transitions), own);
    const optimistic = transitions.map((task): Transition => ({
      ...task,
      join: task.join === 'or' && task !== own ? 'xor' : task.join,
      mutex: undefined,
    }));
    // More tokens never make an input harder to mark, so narrower choices add nothing.
    const game = new Game(optimistic, { choices: () => 'widest', gates: new Map([[join, SHUT]]) });
    this.#sets = new StubbornSets(game);
  }

  /** At its limit the answer is no: waiting is the mistake that a later change can still mend. */
  isEnabled({ tokens, busy, debts }: RegionState): boolean {
    const slots = debts.map(({ task, place }) => debtSlot(task, place));
    const add = (slot: Slot, count: number): void => {
      for (let added = 0; added < count; added++) slots.push(slot);
    };
    for (const [place, count] of tokens) add(placeSlot(place), count);
    for (const [task, count] of busy) add(taskSlot(task), count);
    return unlessLimited(() => this.decide(markingOf(slots))) ?? false;
  }

  /** As `isEnabled`, but throws `LimitReached` at its limit or at that of `outer`. */
  decide(whole: Marking, outer?: Budget): boolean {
    const marking = whole.filter((slot) => this.#sets.game.uses(slot) && !isReminded(slot));
    const marked: Slot[] = [];
    const empty: Slot[] = [];
    for (const [input, feeders] of this.#feeders) {
      if (holds(marking, input)) marked.push(input);
      else if (marking.some((slot) => feeders.has(slot))) return false;
      else empty.push(input);
    }
    // Asking for one input at a time keeps parallel branches out of each other's searches.
    const budget = new Budget(LOOKAHEAD_LIMIT, outer);
    const canBeAdded = (input: Slot): boolean =>
      seek(this.#sets, { marking }, covering([input, ...marked]), budget) !== undefined;
    return marked.length > 0 && !empty.some(canBeAdded);
  }
}
