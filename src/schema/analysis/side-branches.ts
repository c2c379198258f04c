/** The branches behind detours that cannot affect the rest of a net, so that searches may slight them. */
import type { TaskNode, Transition } from '../graph.js';
import { cycles, reachable } from './digraph.js';
import {
  detourSlots,
  endings,
  interferingSlots,
  multiplies,
  reminderSlots,
  synchronizes,
} from './flow.js';
import { type Slot, taskSlot } from './marking.js';
import type { Structure } from './structure.js';

export interface Asides {
  /** The ids of the tasks whose reminders they are. */
  tasks: ReadonlySet<number>;
  /** Every place and task behind those reminders. */
  slots: ReadonlySet<Slot>;
}

/** The reminders that come after some time, and whose tokens then run out on their own. */
export function findAsides(structure: Structure): Asides {
  const { graph, flow, order } = structure;
  const isPaced = ({ task: { deadline } }: TaskNode): boolean =>
    deadline?.keep === true && deadline.afterMs !== 0;
  const paced = graph.tasks.filter(isPaced);
  if (paced.length === 0) return { tasks: new Set(), slots: new Set() };

  const pumps = cycles(order, flow.next)
    .flat()
    .flatMap((slot) => flow.taskAt(slot) ?? [])
    .filter(multiplies)
    .map(({ id }) => taskSlot(id));
  const entangled = reachable([...dependentSlots(structure), ...pumps], flow.previous);
  const tasks = paced.filter((task) => !reminderSlots(task).some((slot) => entangled.has(slot)));
  return {
    tasks: new Set(tasks.map(({ id }) => id)),
    slots: reachable(tasks.flatMap(reminderSlots), flow.next),
  };
}

/** The slots from which every way leads straight to a task that ends the net, with nothing to stop it. */
export function findEpilogue(structure: Structure): Set<Slot> {
  const { flow, order } = structure;
  const dependent = dependentSlots(structure);
  const epilogue = new Set<Slot>();
  for (const slot of order.toReversed()) {
    const task = flow.taskAt(slot);
    const canRunOut = task ? canEndBranch(task) : flow.next(slot).length === 0;
    if (canRunOut || dependent.has(slot)) continue;
    if (flow.next(slot).every((after) => epilogue.has(after))) epilogue.add(slot);
  }
  return epilogue;
}

/** Whether its work can end without marking a place, and with the net still running. */
function canEndBranch(task: Transition): boolean {
  const ways = task.ends ? detourSlots(task, 'error', 'deadline') : endings(task);
  return ways.some((places) => places.length === 0);
}

/** Where a token can wait for another, or remove or enable one. */
function dependentSlots({ graph }: Structure): Set<Slot> {
  const joins = graph.tasks.filter(synchronizes).map(({ id }) => taskSlot(id));
  return new Set([...interferingSlots(graph.tasks), ...joins]);
}
