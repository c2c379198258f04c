import { type Detour, placesFedBy, type Transition } from '../graph.js';
import { Multimap, type Neighbours } from './digraph.js';
import { placeSlot, type Slot, taskSlot } from './marking.js';

/** The paths that tokens take through a net, detours included, as a graph of place and task slots. */
export class Flow {
  readonly next: Neighbours<Slot>;
  readonly previous: Neighbours<Slot>;
  readonly #tasks = new Map<Slot, Transition>();

  constructor(transitions: readonly Transition[]) {
    const [next, previous] = [new Multimap<Slot, Slot>(), new Multimap<Slot, Slot>()];
    const connect = (from: Slot, to: Slot): void => {
      next.add(from, to);
      previous.add(to, from);
    };
    for (const transition of transitions) {
      const slot = taskSlot(transition.id);
      this.#tasks.set(slot, transition);
      for (const input of inputSlots(transition)) connect(input, slot);
      for (const place of placesFedBy(transition)) connect(slot, placeSlot(place));
    }
    [this.next, this.previous] = [next.get, previous.get];
  }

  /** Nothing if the slot is a place. */
  taskAt(slot: Slot): Transition | undefined {
    return this.#tasks.get(slot);
  }

  /** The N-of-M joins that may swallow a token that arrives in a place. */
  swallowers(place: Slot): Transition[] {
    return this.next(place)
      .flatMap((slot) => this.taskAt(slot) ?? [])
      .filter(isPartial);
  }
}

export function inputSlots({ inputs }: Transition): Slot[] {
  return inputs.map(placeSlot);
}

/** The places that its completion can mark. */
export function outputSlots({ outputs }: Transition): Slot[] {
  return [...new Set(outputs.map(({ place }) => placeSlot(place)))];
}

/** The places of each of its detours of these kinds. */
export function detourSlots({ detours }: Transition, ...kinds: Detour['kind'][]): Slot[][] {
  return detours
    .filter(({ kind }) => kinds.includes(kind))
    .map(({ places }) => places.map(placeSlot));
}

export function allDetourSlots({ detours }: Transition): Slot[] {
  return detours.flatMap(({ places }) => places.map(placeSlot));
}

export function reminderSlots(transition: Transition): Slot[] {
  return detourSlots(transition, 'reminder').flat();
}

/** Whether a deadline or reminder can come before it starts, whatever its milestone. */
export function isTimed({ detours }: Transition): boolean {
  return detours.some(({ kind }) => kind !== 'error');
}

export function milestoneSlots({ milestone }: Transition): Slot[] {
  return milestone === undefined ? [] : [placeSlot(milestone)];
}

/** The places and tasks that its completion empties. */
export function cancelledSlots({ clears, withdraws }: Transition): Slot[] {
  return [...clears.map(placeSlot), ...withdraws.map(taskSlot)];
}

/** Both ends of every cancellation and milestone: where tokens act on others without a flow. */
export function interferingSlots(transitions: readonly Transition[]): Set<Slot> {
  return new Set(
    transitions.flatMap((task) => {
      const others = [...cancelledSlots(task), ...milestoneSlots(task)];
      return others.length > 0 ? [taskSlot(task.id), ...others] : [];
    }),
  );
}

/** The largest sets of places that its split can mark at once. */
export function widestOutcomes(transition: Transition): Slot[][] {
  const { split, outputs } = transition;
  if (split === 'and' || outputs.length === 0) return [outputSlots(transition)];
  if (split === 'xor') return outputSlots(transition).map((slot) => [slot]);
  const entries = [guardedSlots(transition, true), guardedSlots(transition, false)];
  return entries.filter((slots) => slots.length > 0);
}

/** The largest sets of places that it can mark as its work ends, in any way. */
export function endings(transition: Transition): Slot[][] {
  return [...widestOutcomes(transition), ...detourSlots(transition, 'error', 'deadline')];
}

export function guardedSlots({ outputs }: Transition, isGuarded: boolean): Slot[] {
  return outputs
    .filter(({ guarded }) => guarded === isGuarded)
    .map(({ place }) => placeSlot(place));
}

/** Whether its split can start parallel branches. */
export function forks(transition: Transition): boolean {
  return widestOutcomes(transition).some((slots) => slots.length > 1);
}

/** Whether one of its detours can. */
export function forksByDetour({ detours }: Transition): boolean {
  return detours.some(({ kind, places }) => kind === 'reminder' || places.length > 1);
}

export function multiplies(transition: Transition): boolean {
  return forks(transition) || forksByDetour(transition);
}

/** Whether it is an N-of-M join that leaves flows over. One that needs them all is an AND-join. */
export function isPartial({ join, inputs }: Transition): boolean {
  return typeof join === 'number' && join < inputs.length;
}

/** Whether its join can make one token wait for another. */
export function synchronizes({ join, inputs }: Transition): boolean {
  return join !== 'xor' && inputs.length > 1;
}
