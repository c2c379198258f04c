import type { Transition } from '../graph.js';
import {
  cancelledSlots,
  guardedSlots,
  inputSlots,
  isPartial,
  milestoneSlots,
  widestOutcomes,
} from './flow.js';
import { debtSlot, type Slot, taskSlot } from './marking.js';

/**
 * One thing that a task can do, in terms of slots alone. A further way for a task to end is one
 * more step or outcome here; the searches need not know of it.
 */
export interface Step {
  kind: 'start' | 'finish';
  task: Transition;
  /** All of these must be marked. */
  needs: Slot[];
  /** Each of these loses a token, if it has one. */
  takes: Slot[];
  /** These are then emptied. */
  resets: Slot[];
  /** Then one of these sets of slots gains a token each. */
  outcomes: Slot[][];
  /** So may any several of these, which are too many sets to list. */
  anyOf: Slot[];
  /** Whether it ends the net at once. */
  ends: boolean;
}

/** Which choices of an OR-split to follow: the widest, also each branch alone, or all of them. */
export type Choices = 'widest' | 'extremes' | 'all';

export function stepsOf(task: Transition, choices: Choices): Step[] {
  return [...startSteps(task), finishStep(task, choices)];
}

/** The debts that a task's start can leave, in the order of its inputs. */
export function debtSlots(task: Transition): Slot[] {
  return isPartial(task) ? task.inputs.map((place) => debtSlot(task.id, place)) : [];
}

/** The outcomes of a step that its `outcomes` do not list. */
export function* unlistedOutcomes({ anyOf }: Step): Generator<Slot[]> {
  for (let chosen = 1n; chosen < 2n ** BigInt(anyOf.length) - 1n; chosen++) {
    const slots = anyOf.filter((_, index) => (chosen >> BigInt(index)) % 2n === 1n);
    if (slots.length > 1) yield slots;
  }
}

function startSteps(task: Transition): Step[] {
  const inputs = inputSlots(task);
  const start = (needed: Slot[], takes: Slot[]): Step => ({
    kind: 'start',
    task,
    needs: [...needed, ...milestoneSlots(task)],
    takes,
    resets: [],
    outcomes: [[taskSlot(task.id)]],
    anyOf: [],
    ends: false,
  });
  if (task.join === 'xor' || inputs.length === 0)
    return inputs.map((slot) => start([slot], [slot]));
  // Which tokens an N-of-M join takes makes no difference here, as it swallows the others at once.
  return [start(task.join === 'and' ? inputs : [], inputs)];
}

function finishStep(task: Transition, choices: Choices): Step {
  const busy = [taskSlot(task.id)];
  const guarded = task.split === 'or' && choices !== 'widest' ? guardedSlots(task, true) : [];
  const alone = guarded.length > 1 ? guarded.map((slot) => [slot]) : [];
  const forgiven = task.forgives.map((debt) => debtSlot(debt.task, debt.place));
  return {
    kind: 'finish',
    task,
    needs: busy,
    takes: busy,
    resets: [...cancelledSlots(task), ...forgiven],
    outcomes: [...alone, ...widestOutcomes(task)],
    anyOf: choices === 'all' && guarded.length > 2 ? guarded : [],
    ends: task.ends !== undefined,
  };
}
