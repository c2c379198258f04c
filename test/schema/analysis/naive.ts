/** The token game played the plain way, in every order. It shares no code with the analysis. */
import type { Graph, TaskNode } from '../../../src/schema/graph.js';

export interface NaiveState {
  tokens: number[];
  busy: number[];
  /** Each is [task, place]. */
  debts: [number, number][];
  /** For each matched join that is under way, the number of tokens that its split emitted. */
  expected: Record<number, number>;
}

export interface Visit {
  state: NaiveState;
  /** The fewest task starts that lead here. */
  starts: number;
  edges: { task: TaskNode; to: Visit }[];
}

export class TooLarge extends Error {
  constructor(readonly reason: 'states' | 'tokens' | 'lookahead') {
    super(reason);
  }
}

const MOST_TOKENS = 8;

export class NaiveGame {
  /** @param matched The split of each join that counts tokens instead of looking ahead. */
  constructor(
    private readonly graph: Graph,
    private readonly matched: Map<number, number>,
    private readonly mostStates: number,
  ) {}

  explore(): Visit[] {
    const { tasks, places, start } = this.graph;
    const empty = {
      tokens: places.map(() => 0),
      busy: tasks.map(() => 0),
      debts: [],
      expected: {},
    };
    const visits = new Map<string, Visit>();
    const visit = (state: NaiveState): Visit => {
      const key = keyOf(state);
      if (!visits.has(key)) visits.set(key, { state, starts: Infinity, edges: [] });
      if (Math.max(...state.tokens, ...state.busy) > MOST_TOKENS) throw new TooLarge('tokens');
      if (visits.size > this.mostStates) throw new TooLarge('states');
      return visits.get(key) as Visit;
    };
    const first = visit(this.#deliver(empty, [start]));
    const costs = new Map<Visit['edges'][number], number>();
    for (const { state, edges } of visits.values()) {
      for (const task of tasks) {
        for (const [cost, states] of [
          this.#finishes(state, task),
          this.#starts(state, task),
        ].entries()) {
          for (const next of states) {
            const edge = { task, to: visit(next) };
            edges.push(edge);
            costs.set(edge, cost);
          }
        }
      }
    }
    first.starts = 0;
    const queue = [first];
    for (const from of queue) {
      for (const edge of from.edges) {
        const starts = from.starts + (costs.get(edge) as number);
        if (starts < edge.to.starts) queue.push(Object.assign(edge.to, { starts }));
      }
    }
    return [...visits.values()];
  }

  isFinished({ tokens, busy }: NaiveState): boolean {
    const pending = this.graph.places.filter(({ id, consumers }) => tokens[id] && consumers.length);
    return pending.length === 0 && !busy.some(Boolean);
  }

  /** YAWL's definition, by trying everything in the whole net. */
  orJoinEnabled(state: NaiveState, join: TaskNode): boolean {
    const marked = join.inputs.filter((place) => state.tokens[place]);
    if (marked.length === 0 || marked.length === join.inputs.length) return marked.length > 0;
    const seen = new Map([[keyOf(state), state]]);
    for (const now of seen.values()) {
      const count = join.inputs.filter((place) => now.tokens[place]).length;
      if (count > marked.length && marked.every((place) => now.tokens[place])) return false;
      if (seen.size > this.mostStates) throw new TooLarge('lookahead');
      for (const task of this.graph.tasks) {
        const starts = task === join ? [] : this.#starts(now, task, true);
        for (const next of [...starts, ...this.#finishes(now, task, true)])
          seen.set(keyOf(next), next);
      }
    }
    return true;
  }

  #starts(state: NaiveState, task: TaskNode, lookingAhead = false): NaiveState[] {
    const { id, inputs, join, milestone, mutex } = task;
    const marked = inputs.filter((place) => state.tokens[place]);
    if (marked.length === 0 || (milestone !== undefined && !state.tokens[milestone])) return [];
    const isLocked = this.graph.tasks.some((t) => mutex && t.mutex === mutex && state.busy[t.id]);
    if (isLocked && !lookingAhead) return [];

    const taking = (places: number[]): NaiveState => {
      const next = copy(state);
      for (const place of places) next.tokens[place] = (next.tokens[place] as number) - 1;
      next.busy[id] = (next.busy[id] as number) + 1;
      if (typeof join === 'number') {
        for (const place of inputs) if (!places.includes(place)) next.debts.push([id, place]);
      }
      Reflect.deleteProperty(next.expected, id);
      return next;
    };
    if (join === 'xor' || (join === 'or' && lookingAhead)) return marked.map((p) => taking([p]));
    let isReady: boolean;
    if (join === 'and') isReady = marked.length === inputs.length;
    else if (join !== 'or') isReady = marked.length >= join && !state.debts.some(([t]) => t === id);
    else if (this.matched.has(id)) isReady = marked.length === state.expected[id];
    else isReady = this.orJoinEnabled(state, task);
    return isReady ? [taking(marked)] : [];
  }

  #finishes(state: NaiveState, task: TaskNode, lookingAhead = false): NaiveState[] {
    if (!state.busy[task.id]) return [];
    const done = copy(state);
    if (task.ends)
      return [{ tokens: done.tokens.fill(0), busy: done.busy.fill(0), debts: [], expected: {} }];
    done.busy[task.id] = (done.busy[task.id] as number) - 1;
    for (const place of task.clears) done.tokens[place] = 0;
    for (const other of task.withdraws) done.busy[other] = 0;
    done.debts = done.debts.filter(
      ([t, p]) => !task.forgives.some((debt) => debt.task === t && debt.place === p),
    );
    return splitChoices(task).map((places) => {
      const next = this.#deliver(done, places);
      for (const [join, split] of lookingAhead ? [] : this.matched) {
        if (split !== task.id) continue;
        if (join in next.expected) throw new Error('A matched block was entered twice at once.');
        next.expected[join] = places.length;
      }
      return next;
    });
  }

  #deliver(state: NaiveState, places: number[]): NaiveState {
    const next = copy(state);
    next.debts.sort((a, b) => a[0] - b[0]);
    for (const { id, consumers, watchers } of this.graph.places) {
      if (!places.includes(id)) continue;
      const debt = next.debts.findIndex(([, place]) => place === id);
      if (debt >= 0) next.debts.splice(debt, 1);
      else if (consumers.length > 0) next.tokens[id] = (next.tokens[id] as number) + 1;
      else if (watchers.length > 0) next.tokens[id] = 1;
    }
    return next;
  }
}

function splitChoices({ split, outputs }: TaskNode): number[][] {
  const places = outputs.map(({ place }) => place);
  if (split === 'and' || places.length === 0) return [places];
  if (split === 'xor') return places.map((place) => [place]);
  let subsets: number[][] = [[]];
  for (const { place, guarded } of outputs) {
    if (guarded) subsets = subsets.flatMap((subset) => [subset, [...subset, place]]);
  }
  const defaults = outputs.filter(({ guarded }) => !guarded).map(({ place }) => place);
  return [...subsets, defaults].filter((subset) => subset.length > 0);
}

function copy({ tokens, busy, debts, expected }: NaiveState): NaiveState {
  return { tokens: [...tokens], busy: [...busy], debts: [...debts], expected: { ...expected } };
}

function keyOf({ tokens, busy, debts, expected }: NaiveState): string {
  return [tokens.join(''), busy.join(''), debts.map(String).sort(), Object.entries(expected)].join(
    '|',
  );
}
