/**
 * A case holds many short lists. `filter`, spreads and `push` give each room for 17 items, which the
 * garbage collector must then copy while the case runs. These give lists of the exact size.
 */

/** Like `filter`, but if it drops nothing it returns the list itself. */
export function keep<T>(items: T[], isKept: (item: T) => boolean): T[] {
  let dropped = 0;
  while (dropped < items.length && isKept(items[dropped] as T)) dropped++;
  if (dropped === items.length) return items;
  const kept = items.slice();
  let length = dropped;
  for (let index = dropped + 1; index < items.length; index++) {
    if (isKept(items[index] as T)) kept[length++] = items[index] as T;
  }
  return kept.slice(0, length);
}

/** Always a new list. */
export function concat<T>(first: readonly T[], second: readonly T[]): T[] {
  const all = new Array<T>(first.length + second.length);
  for (let index = 0; index < first.length; index++) all[index] = first[index] as T;
  for (let index = 0; index < second.length; index++)
    all[first.length + index] = second[index] as T;
  return all;
}
