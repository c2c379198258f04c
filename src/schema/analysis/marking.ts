/**
 * Anything that can hold tokens: a place, a task while it is busy, the debt of an N-of-M join, or
 * the reminders that a task has had. The numbering is the same for a whole net and for any part of
 * it, so both can share a marking.
 */
export type Slot = number;

/** The state of a net: each slot once for every token in it, in ascending order. */
export type Marking = readonly Slot[];

export const placeSlot = (place: number): Slot => 2 * place;
export const taskSlot = (task: number): Slot => 2 * task + 1;
export const remindedSlot = (task: number): Slot => -1 - 2 * task;

/** Cantor's pairing gives each debt an even negative number of its own. */
export function debtSlot(task: number, place: number): Slot {
  return -2 - (task + place) * (task + place + 1) - 2 * place;
}

export const isDebt = (slot: Slot): boolean => slot < 0 && slot % 2 === 0;
export const isReminded = (slot: Slot): boolean => slot % 2 === -1;
export const isPlaceOrTask = (slot: Slot): boolean => slot >= 0;
export const isTask = (slot: Slot): boolean => slot % 2 === 1;

/** The id of the place or task that a slot stands for. */
export const idOf = (slot: Slot): number => Math.floor(slot / 2);

export function markingOf(slots: Iterable<Slot>): Marking {
  return [...slots].sort((a, b) => a - b);
}

export function holds(marking: Marking, slot: Slot): boolean {
  return marking[positionOf(marking, slot)] === slot;
}

export function countOf(marking: Marking, slot: Slot): number {
  return positionOf(marking, slot + 1) - positionOf(marking, slot);
}

export function addToken(marking: Slot[], slot: Slot): void {
  marking.splice(positionOf(marking, slot), 0, slot);
}

/** Says whether there was one to remove. */
export function removeToken(marking: Slot[], slot: Slot): boolean {
  const position = positionOf(marking, slot);
  if (marking[position] !== slot) return false;
  marking.splice(position, 1);
  return true;
}

/** The tokens that `marking` has beyond `base`, or nothing if it lacks one of those. */
export function surplus(marking: Marking, base: Marking): Marking | undefined {
  const rest = [...marking];
  return base.every((slot) => removeToken(rest, slot)) ? rest : undefined;
}

export function keyOf(marking: Marking): string {
  return marking.join();
}

function positionOf(marking: Marking, slot: Slot): number {
  let [low, high] = [0, marking.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((marking[middle] as Slot) < slot) low = middle + 1;
    else high = middle;
  }
  return low;
}
