import { at, type Transition } from '../graph.js';
import type { Budget } from './budget.js';
import { Multimap } from './digraph.js';
import { inputSlots, milestoneSlots } from './flow.js';
import {
  addToken,
  holds,
  isDebt,
  type Marking,
  removeToken,
  type Slot,
  taskSlot,
} from './marking.js';
import { type Choices, debtSlots, type Step, stepsOf, unlistedOutcomes } from './steps.js';

/** Why something cannot happen yet: first a slot of `fill` must gain a token, or one of `drain` lose one. */
export interface Obstacle {
  fill: readonly Slot[];
  drain?: readonly Slot[];
}

/** Decides when an OR-join may start. */
export type Gate = (marking: Marking, budget: Budget) => Obstacle | undefined;

export interface Rules {
  choices(task: Transition): Choices;
  /** By task id. An OR-join without a gate starts as soon as it has a token. */
  gates?: ReadonlyMap<number, Gate>;
  /** The ids of tasks that never start. */
  barred?: ReadonlySet<number>;
  /** Places in which it matters only whether there is a token, and not how many. */
  flags?: ReadonlySet<Slot>;
}

/** A step with one of its outcomes, and the marking that it leads to. */
export interface Move {
  step: Step;
  outcome: readonly Slot[];
  marking: Marking;
}

/** What making and storing a move costs, beyond its tokens, in the steps that a budget counts. */
const MOVE_COST = 30;

/** The token game of some transitions. A token in a place that none of them uses is dropped. */
export class Game {
  readonly steps: readonly Step[];
  /** For each place, the debts that a token arriving there would pay. */
  readonly debtsOn = new Multimap<Slot, Slot>();
  /** For each mutex, the slots of the tasks that hold it while busy. */
  readonly holders = new Multimap<string | undefined, Slot>();
  readonly #used = new Set<Slot>();
  readonly #milestonesOnly = new Set<Slot>();

  constructor(
    transitions: readonly Transition[],
    private readonly rules: Rules,
  ) {
    this.steps = transitions.flatMap((task) => stepsOf(task, rules.choices(task)));
    for (const task of transitions) {
      const [inputs, debts] = [inputSlots(task), debtSlots(task)];
      for (const slot of [taskSlot(task.id), ...inputs, ...debts]) this.#used.add(slot);
      debts.forEach((debt, index) => this.debtsOn.add(at(inputs, index), debt));
      if (task.mutex !== undefined) this.holders.add(task.mutex, taskSlot(task.id));
    }
    for (const slot of transitions.flatMap(milestoneSlots)) {
      if (!this.#used.has(slot)) this.#milestonesOnly.add(slot);
    }
  }

  uses(slot: Slot): boolean {
    return this.#used.has(slot) || this.#milestonesOnly.has(slot);
  }

  /** Whether a token in this slot keeps the net from completing. */
  isPending(slot: Slot): boolean {
    return !isDebt(slot) && this.#used.has(slot);
  }

  /** Nothing if the step is enabled. */
  obstacle(step: Step, marking: Marking, budget: Budget): Obstacle | undefined {
    for (const slot of step.needs) if (!holds(marking, slot)) return { fill: [slot] };
    if (step.kind === 'finish') return undefined;
    const { id, join, mutex } = step.task;
    if (this.rules.barred?.has(id)) return { fill: [] };
    const holder = this.holders.get(mutex).find((slot) => holds(marking, slot));
    if (holder !== undefined) return { fill: [], drain: [holder] };
    if (join === 'xor' || join === 'and') return undefined;

    budget.spend(step.takes.length);
    const debts = debtSlots(step.task);
    const owed = debts.findIndex((debt) => holds(marking, debt));
    if (owed >= 0) return { fill: [at(step.takes, owed)], drain: [at(debts, owed)] };
    const empty = step.takes.filter((slot) => !holds(marking, slot));
    const isShort = step.takes.length - empty.length < (join === 'or' ? 1 : join);
    return this.rules.gates?.get(id)?.(marking, budget) ?? (isShort ? { fill: empty } : undefined);
  }

  /** The moves of an enabled step. Those that mark a slot of `aim` come first. */
  *moves(step: Step, from: Marking, budget: Budget, aim: readonly Slot[] = []): Generator<Move> {
    const misses = (outcome: Slot[]): number => Number(!outcome.some((slot) => aim.includes(slot)));
    const listed = step.outcomes.toSorted((a, b) => misses(a) - misses(b));
    for (const outcomes of step.anyOf.length > 0 ? [listed, unlistedOutcomes(step)] : [listed]) {
      for (const outcome of outcomes) {
        budget.spend(MOVE_COST + from.length + 3 * step.anyOf.length);
        yield { step, outcome, marking: this.play(step, outcome, from) };
      }
    }
  }

  play(step: Step, outcome: readonly Slot[], from: Marking): Marking {
    if (step.ends) return [];
    let marking = [...from];
    const debts = step.kind === 'start' ? debtSlots(step.task) : [];
    step.takes.forEach((slot, index) => {
      if (!removeToken(marking, slot) && debts.length > 0) addToken(marking, at(debts, index));
    });
    if (step.resets.length > 0) marking = marking.filter((slot) => !step.resets.includes(slot));
    for (const slot of outcome) {
      const isSwallowed = this.debtsOn.get(slot).some((debt) => removeToken(marking, debt));
      const isFlag = this.#milestonesOnly.has(slot) || this.rules.flags?.has(slot);
      if (isSwallowed || !this.uses(slot) || (isFlag && holds(marking, slot))) continue;
      addToken(marking, slot);
    }
    return marking;
  }
}
