import { at, type Transition } from '../graph.js';
import type { Budget } from './budget.js';
import { Multimap } from './digraph.js';
import { inputSlots, milestoneSlots } from './flow.js';
import {
  addToken,
  holds,
  isPlaceOrTask,
  type Marking,
  remindedSlot,
  removeToken,
  type Slot,
  taskSlot,
} from './marking.js';
import { activationSlots, forgetLapsed, unreminded, unremindedWork } from './reminders.js';
import { type Choices, debtSlots, type Step, stepsOf, unlistedOutcomes } from './steps.js';

/** Why something cannot happen yet: first a slot of `fill` must gain a token, or one of `drain` lose one. */
export interface Obstacle {
  fill: readonly Slot[];
  drain?: readonly Slot[];
}

/** Decides when an OR-join may start. */
export interface Gate {
  obstacle(marking: Marking, budget: Budget): Obstacle | undefined;
  /** The slots from which it looks ahead, if it does. */
  watched?: ReadonlySet<Slot>;
}

export interface Rules {
  choices(task: Transition): Choices;
  /** By task id. An OR-join without a gate starts as soon as it has a token. */
  gates?: ReadonlyMap<number, Gate>;
  /** The ids of tasks that never complete. */
  endless?: ReadonlySet<number>;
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
  /** For each slot, the reminders of the tasks whose activations it holds. */
  readonly remindersOn = new Multimap<Slot, Step>();
  readonly #lapses = new Map<Step, Transition[]>();
  readonly #used = new Set<Slot>();
  readonly #milestonesOnly = new Set<Slot>();

  constructor(
    transitions: readonly Transition[],
    readonly rules: Rules,
  ) {
    this.steps = transitions
      .flatMap((task) => stepsOf(task, rules.choices(task)))
      .filter(({ kind, task }) => kind !== 'finish' || !rules.endless?.has(task.id));
    for (const step of this.steps.filter(({ kind }) => kind === 'reminder')) {
      this.#used.add(remindedSlot(step.task.id));
      for (const slot of activationSlots(step.task)) this.remindersOn.add(slot, step);
    }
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
    return isPlaceOrTask(slot) && this.#used.has(slot);
  }

  /** The tasks with a reminder whose activations a step can end from outside. */
  lapsedBy(step: Step): Transition[] {
    let tasks = this.#lapses.get(step);
    if (!tasks) {
      const rivals = step.takes
        .flatMap(this.remindersOn.get)
        .filter(({ task }) => task !== step.task);
      const cancelled = step.resets.flatMap(this.remindersOn.get);
      tasks = [...new Set([...rivals, ...cancelled].map(({ task }) => task))];
      this.#lapses.set(step, tasks);
    }
    return tasks;
  }

  /** Nothing if the step is enabled. */
  obstacle(step: Step, marking: Marking, budget: Budget): Obstacle | undefined {
    const { kind, task, needs, joins } = step;
    for (const slot of needs) if (!holds(marking, slot)) return { fill: [slot] };
    if (kind === 'reminder') return this.#reminderObstacle(task, marking, budget);
    if (!joins) return undefined;
    const holders = kind === 'start' ? this.holders.get(task.mutex) : [];
    const holder = holders.find((slot) => holds(marking, slot));
    if (holder !== undefined) return { fill: [], drain: [holder] };
    return this.#joinObstacle(task, marking, budget);
  }

  /** What an OR- or N-of-M join waits for. The other joins need only their tokens. */
  #joinObstacle(task: Transition, marking: Marking, budget: Budget): Obstacle | undefined {
    const { id, join } = task;
    if (join === 'xor' || join === 'and') return undefined;
    const [inputs, debts] = [inputSlots(task), debtSlots(task)];
    budget.spend(inputs.length);
    const owed = debts.findIndex((debt) => holds(marking, debt));
    if (owed >= 0) return { fill: [at(inputs, owed)], drain: [at(debts, owed)] };
    const empty = inputs.filter((slot) => !holds(marking, slot));
    const isShort = inputs.length - empty.length < (join === 'or' ? 1 : join);
    const gate = this.rules.gates?.get(id);
    return gate?.obstacle(marking, budget) ?? (isShort ? { fill: empty } : undefined);
  }

  #reminderObstacle(task: Transition, marking: Marking, budget: Budget): Obstacle | undefined {
    if (unremindedWork(task, marking) > 0) return undefined;
    const atJoin =
      this.#joinObstacle(task, marking, budget) ??
      (unreminded(task, marking) > 0 ? undefined : { fill: inputSlots(task) });
    if (!atJoin) return undefined;
    const reminded = [remindedSlot(task.id)].filter((slot) => holds(marking, slot));
    return {
      fill: [...atJoin.fill, taskSlot(task.id)],
      drain: [...(atJoin.drain ?? []), ...reminded],
    };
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
    const debts = step.joins ? debtSlots(step.task) : [];
    step.takes.forEach((slot, index) => {
      if (!removeToken(marking, slot) && debts.length > 0) addToken(marking, at(debts, index));
    });
    if (step.resets.length > 0) marking = marking.filter((slot) => !step.resets.includes(slot));
    for (const task of this.lapsedBy(step)) forgetLapsed(task, marking);
    for (const slot of outcome) {
      const isSwallowed = this.debtsOn.get(slot).some((debt) => removeToken(marking, debt));
      const isFlag = this.#milestonesOnly.has(slot) || this.rules.flags?.has(slot);
      if (isSwallowed || !this.uses(slot) || (isFlag && holds(marking, slot))) continue;
      addToken(marking, slot);
    }
    return marking;
  }
}
