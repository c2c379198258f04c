import type { Detour, Transition } from '../graph.js';
import {
  cancelledSlots,
  detourSlots,
  guardedSlots,
  inputSlots,
  isPartial,
  milestoneSlots,
  widestOutcomes,
} from './flow.js';
import { debtSlot, remindedSlot, type Slot, taskSlot } from './marking.js';

/**
 * One thing that a task can do, in terms of slots alone. A further way for a task to end is one
 * more step or outcome here; the searches need not know of it.
 */
export interface Step {
  kind: 'start' | 'finish' | Detour['kind'];
  task: Transition;
  /** Whether it takes the tokens of the task's join: a start does, and a deadline in its stead. */
  joins: boolean;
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
  const [errors, deadlines] = [detourSlots(task, 'error'), detourSlots(task, 'deadline')];
  const steps = [
    ...joinSteps(task, 'start', [taskSlot(task.id)], milestoneSlots(task)),
    finishStep(task, choices),
    endOfWork(task, 'error', errors),
    endOfWork(task, 'deadline', deadlines),
    ...deadlines.flatMap((places) => joinSteps(task, 'deadline', places, [])),
    ...detourSlots(task, 'reminder').map((places) =>
      plainStep(task, 'reminder', [[...places, remindedSlot(task.id)]]),
    ),
  ];
  return steps.filter(({ outcomes }) => outcomes.length > 0);
}

/** The debts that a task's join can leave, in the order of its inputs. */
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

function plainStep(task: Transition, kind: Step['kind'], outcomes: Slot[][]): Step {
  const slots = { needs: [], takes: [], resets: [], anyOf: [] };
  return { kind, task, joins: false, outcomes, ends: false, ...slots };
}

function joinSteps(task: Transition, kind: Step['kind'], gives: Slot[], alsoNeeds: Slot[]): Step[] {
  const inputs = inputSlots(task);
  const join = (needed: Slot[], takes: Slot[]): Step => ({
    ...plainStep(task, kind, [gives]),
    joins: true,
    needs: [...needed, ...alsoNeeds],
    takes,
  });
  if (task.join === 'xor' || inputs.length === 0) return inputs.map((slot) => join([slot], [slot]));
  // Which tokens an N-of-M join takes makes no difference here, as it swallows the others at once.
  return [join(task.join === 'and' ? inputs : [], inputs)];
}

function endOfWork(task: Transition, kind: Step['kind'], outcomes: Slot[][]): Step {
  const busy = taskSlot(task.id);
  const takes = detourSlots(task, 'reminder').length > 0 ? [busy, remindedSlot(task.id)] : [busy];
  return { ...plainStep(task, kind, outcomes), needs: [busy], takes };
}

function finishStep(task: Transition, choices: Choices): Step {
  const guarded = task.split === 'or' && choices !== 'widest' ? guardedSlots(task, true) : [];
  const alone = guarded.length > 1 ? guarded.map((slot) => [slot]) : [];
  const forgiven = task.forgives.map((debt) => debtSlot(debt.task, debt.place));
  return {
    ...endOfWork(task, 'finish', [...alone, ...widestOutcomes(task)]),
    resets: [...cancelledSlots(task), ...forgiven],
    anyOf: choices === 'all' && guarded.length > 2 ? guarded : [],
    ends: task.ends !== undefined,
  };
}
