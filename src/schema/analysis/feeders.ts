import type { Transition } from '../graph.js';
import { reachable } from './digraph.js';
import { type Flow, inputSlots, isPartial, synchronizes } from './flow.js';
import type { Slot } from './marking.js';

/**
 * For each input of an OR-join, the slots from which a token is certain to have a way there,
 * whatever else is marked. While such a slot is marked and that input is empty, the join waits.
 *
 * @param isAssured Whether a token that nears this synchronizing task is sure to find its partners.
 */
export function sureFeeders(
  flow: Flow,
  join: Transition,
  isAssured: (task: Transition) => boolean = () => false,
): Map<Slot, Set<Slot>> {
  const inputs = new Set(inputSlots(join));
  const sparesInputs = (slot: Slot): boolean =>
    !flow.taskAt(slot)?.clears.some((place) => join.inputs.includes(place));
  const startsFreely = (task: Transition): boolean =>
    task !== join &&
    task.milestone === undefined &&
    !isPartial(task) &&
    (task.join === 'or' || !synchronizes(task) || isAssured(task));

  const stepBack = (slot: Slot): Slot[] => {
    const task = flow.taskAt(slot);
    if (!task)
      return flow.swallowers(slot).length > 0 ? [] : flow.previous(slot).filter(sparesInputs);
    return startsFreely(task) ? flow.previous(slot).filter((place) => !inputs.has(place)) : [];
  };
  return new Map([...inputs].map((input) => [input, reachable([input], stepBack)]));
}
