import type { Graph, Transition } from '../graph.js';
import { reachable } from './digraph.js';
import { inputSlots, isPartial, isTimed, milestoneSlots } from './flow.js';
import { idOf, isTask, markingOf, placeSlot, type Slot, taskSlot } from './marking.js';
import { analyzeStructure, type Structure } from './structure.js';

/**
 * How an OR-join learns that nothing more will come. A `matched` one is told by its split how many
 * tokens to expect. A `watched` one looks ahead from the tokens in these places and busy tasks.
 */
export type OrJoinPlan =
  { kind: 'matched'; split: number } | { kind: 'watched'; places: number[]; tasks: number[] };

/** A plan for each OR-join, by its task id. */
export function planOrJoins(graph: Graph): Map<number, OrJoinPlan> {
  const joins = graph.tasks.filter(({ join }) => join === 'or');
  if (joins.length === 0) return new Map();
  const structure = analyzeStructure(graph);
  return new Map(joins.map((join) => [join.id, planOrJoin(structure, join)]));
}

function planOrJoin(structure: Structure, join: Transition): OrJoinPlan {
  const block = structure.blocks.get(join.id);
  if (block) return { kind: 'matched', split: block.split.id };
  const slots = markingOf(watchedSlots(structure, join));
  const places = slots.filter((slot) => !isTask(slot)).map(idOf);
  return { kind: 'watched', places, tasks: slots.filter(isTask).map(idOf) };
}

/** The join's inputs, and every slot whose token can help to mark one while another is marked. */
export function watchedSlots(structure: Structure, join: Transition): Set<Slot> {
  const { graph, flow } = structure;
  const inputs = inputSlots(join);
  if (inputs.length < 2) return new Set(inputs);
  const { marked, started } = whileWaiting(structure, join);
  const forgivers = graph.tasks.filter(({ forgives }) => forgives.length > 0);

  const helpersOf = (slot: Slot): Slot[] => {
    const task = flow.taskAt(slot);
    if (task && !started.has(task)) return [];
    // A debt blocks its join and swallows tokens from its place, so forgiving it helps both.
    const forgiving = forgivers.filter(({ forgives }) =>
      forgives.some((debt) => taskSlot(debt.task) === slot || placeSlot(debt.place) === slot),
    );
    return [
      ...flow.previous(slot),
      ...(task ? milestoneSlots(task) : []),
      ...forgiving.map(({ id }) => taskSlot(id)),
    ].filter((helper) => marked.has(helper));
  };
  return reachable(inputs, helpersOf);
}

/** What may be marked, and what may start or be late, in the runs that a waiting OR-join looks ahead to. */
function whileWaiting(
  { graph, flow, blocks, concurrency }: Structure,
  join: Transition,
): { marked: Set<Slot>; started: Set<Transition> } {
  const inputs = inputSlots(join);
  const marked = new Set([...inputs, ...inputs.flatMap((input) => concurrency.partnersOf(input))]);
  const started = new Set<Transition>();
  const canAct = (task: Transition): boolean => {
    const present = inputSlots(task).filter((input) => marked.has(input)).length;
    const lacksMilestone = milestoneSlots(task).some((slot) => !marked.has(slot));
    if (task === join || (lacksMilestone && !isTimed(task))) return false;
    if (typeof task.join !== 'number')
      return present >= (task.join === 'and' ? task.inputs.length : 1);
    // Stragglers alone do not fire the join of a block again.
    const split = isPartial(task) ? blocks.get(task.id)?.split : undefined;
    return present >= task.join && (!split || marked.has(taskSlot(split.id)));
  };

  for (const slot of marked) {
    const watchers = isTask(slot) ? [] : (graph.places[idOf(slot)]?.watchers ?? []);
    for (const next of [...flow.next(slot), ...watchers.map(taskSlot)]) {
      const task = flow.taskAt(next);
      if (task && !canAct(task)) continue;
      if (task) started.add(task);
      marked.add(next);
    }
  }
  return { marked, started };
}
