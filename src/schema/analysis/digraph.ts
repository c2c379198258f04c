/** Algorithms on any directed graph. None recurses, since a path may be very long. */
export type Neighbours<T> = (node: T) => readonly T[];

/** Lists of values by key. A key that was never added has an empty one. */
export class Multimap<K, V> {
  readonly #lists = new Map<K, V[]>();

  add(key: K, value: V): void {
    const list = this.#lists.get(key);
    if (list) list.push(value);
    else this.#lists.set(key, [value]);
  }

  readonly get = (key: K): readonly V[] => this.#lists.get(key) ?? [];

  entries(): Iterable<[K, readonly V[]]> {
    return this.#lists.entries();
  }
}

/** The roots and all that follows them, nearest first. */
export function reachable<T>(roots: Iterable<T>, next: Neighbours<T>): Set<T> {
  const found = new Set(roots);
  for (const node of found) for (const successor of next(node)) found.add(successor);
  return found;
}

/** Reverse postorder: but for loops, each node precedes its successors, and branches stay whole. */
export function flowOrder<T>(roots: readonly T[], next: Neighbours<T>): T[] {
  const seen = new Set<T>();
  const finished: T[] = [];
  const stack: { node?: T; pending: T[] }[] = [{ pending: [...roots] }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const node = top.pending.pop();
    if (node === undefined) {
      if (top.node !== undefined) finished.push(top.node);
      stack.pop();
    } else if (!seen.has(node)) {
      seen.add(node);
      stack.push({ node, pending: [...next(node)] });
    }
  }
  return finished.reverse();
}

/** The strongly connected components, by Kosaraju's method. Each precedes those it leads to. */
export function components<T>(roots: readonly T[], next: Neighbours<T>): T[][] {
  const order = flowOrder(roots, next);
  const previous = reversed(order, next);
  const placed = new Set<T>();
  return order.flatMap((node) => {
    if (placed.has(node)) return [];
    const members = [...reachable([node], (at) => previous(at).filter((it) => !placed.has(it)))];
    for (const member of members) placed.add(member);
    return [members];
  });
}

/** The components in which a path can go round. */
export function cycles<T>(roots: readonly T[], next: Neighbours<T>): T[][] {
  return components(roots, next).filter(
    (members) => members.length > 1 || members.some((node) => next(node).includes(node)),
  );
}

/** For each node but the root, the last node on every path to it (Cooper, Harvey and Kennedy). */
export function dominators<T>(root: T, next: Neighbours<T>): Map<T, T> {
  const order = flowOrder([root], next);
  const previous = reversed(order, next);
  const ranks = new Map(order.map((node, rank) => [node, rank]));
  const parents = new Map([[root, root]]);
  const commonAncestor = (a: T, b: T): T => {
    while (a !== b) {
      if ((ranks.get(a) as number) > (ranks.get(b) as number)) a = parents.get(a) as T;
      else b = parents.get(b) as T;
    }
    return a;
  };
  for (let changed = true; changed;) {
    changed = false;
    for (const node of order.slice(1)) {
      const known = previous(node).filter((other) => parents.has(other));
      const parent = known.reduce(commonAncestor);
      changed ||= parents.get(node) !== parent;
      parents.set(node, parent);
    }
  }
  parents.delete(root);
  return parents;
}

function reversed<T>(nodes: readonly T[], next: Neighbours<T>): Neighbours<T> {
  const previous = new Multimap<T, T>();
  for (const node of nodes) for (const successor of next(node)) previous.add(successor, node);
  return previous.get;
}
