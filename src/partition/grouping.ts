/** Groups of items that only ever merge. */
export class DisjointSets<T> {
  readonly #groups: Map<T, T[]>;

  constructor(items: readonly T[]) {
    this.#groups = new Map(items.map((item) => [item, [item]]));
  }

  merge(items: readonly T[]): void {
    const groups = new Set(items.map((item) => this.#groups.get(item) ?? []));
    const [largest = [], ...others] = [...groups].sort((a, b) => b.length - a.length);
    for (const item of others.flat()) {
      largest.push(item);
      this.#groups.set(item, largest);
    }
  }

  groups(): T[][] {
    return [...new Set(this.#groups.values())];
  }
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
