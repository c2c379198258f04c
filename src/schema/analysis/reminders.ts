/**
 * A reminder comes once for each activation of its task: from when the join is satisfied until the
 * work ends. Activations are alike, so a marking only counts how many have had theirs.
 */
import type { Transition } from '../graph.js';
import { inputSlots } from './flow.js';
import {
  countOf,
  type Marking,
  remindedSlot,
  removeToken,
  type Slot,
  taskSlot,
} from './marking.js';

/** The slots that hold a task's activations. */
export function activationSlots(task: Transition): Slot[] {
  return [...inputSlots(task), taskSlot(task.id)];
}

/** How many more activations there are than reminders, going by the tokens alone. */
export function unreminded(task: Transition, marking: Marking): number {
  return waiting(task, marking) + unremindedWork(task, marking);
}

/** The same, leaving out the activations that have not started. */
export function unremindedWork({ id }: Transition, marking: Marking): number {
  return countOf(marking, taskSlot(id)) - countOf(marking, remindedSlot(id));
}

/** Forgets the reminders of activations that were cancelled, or lost their tokens to a rival. */
export function forgetLapsed(task: Transition, marking: Slot[]): void {
  while (unreminded(task, marking) < 0) removeToken(marking, remindedSlot(task.id));
}

function waiting(task: Transition, marking: Marking): number {
  const counts = inputSlots(task).map((input) => countOf(marking, input));
  if (task.join === 'xor' || counts.length === 0) return counts.reduce((a, b) => a + b, 0);
  if (task.join === 'and') return Math.min(...counts);
  return Number(counts.filter((count) => count > 0).length >= (task.join === 'or' ? 1 : task.join));
}
