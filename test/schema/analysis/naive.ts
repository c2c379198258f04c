/** The token game played the plain way, in every order. It shares no code with the analysis. */
import { at, type Graph, type TaskNode } from '../../../src/schema/graph.js';

export interface NaiveState {
  tokens: number[];
  busy: number[];
  /** Each is [task, place]. */
  debts: [number, number][];
  /** For each task, how many of its activations have had their reminder. */
  reminded: number[];
  /** For each matched join that is under way, the number of tokens that its split emitted. */
  expected: Record<number, number>;
}

export interface Visit {
  state: NaiveState;
  /** The fewest joins that a run passes on its way here. */
  starts: number;
  edges: { task: TaskNode; event: Event; to: Visit }[];
}

/** `missed` is the deadline of a task that has not started, and `overdue` that of one that has. */
type Event = 'start' | 'finish' | 'error' | 'missed' | 'overdue' | 'reminder';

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
    const { tasks, start } = this.graph;
    const visits = new Map<string, Visit>();
    const visit = (state: NaiveState): Visit => {
      const key = keyOf(state);
      if (!visits.has(key)) visits.set(key, { state, starts: Infinity, edges: [] });
      if (Math.max(...state.tokens, ...state.busy) > MOST_TOKENS) throw new TooLarge('tokens');
      if (visits.size > this.mostStates) throw new TooLarge('states');
      return visits.get(key) as Visit;
    };
    const first = visit(this.#deliver(this.#empty(), [start]));
    for (const { state, edges } of visits.values()) {
      for (const task of tasks) {
        for (const [event, states] of Object.entries(this.#events(state, task))) {
          for (const next of states) edges.push({ task, event: event as Event, to: visit(next) });
        }
      }
    }
    first.starts = 0;
    const queue = [first];
    for (const from of queue) {
      for (const edge of from.edges) {
        const starts = from.starts + Number(edge.event === 'start' || edge.event === 'missed');
        if (starts < edge.to.starts) queue.push(Object.assign(edge.to, { starts }));
      }
    }
    return [...visits.values()];
  }

  isFinished({ tokens, busy }: NaiveState): boolean {
    const pending = this.graph.places.filter(({ id, consumers }) => tokens[id] && consumers.length);
    return pending.length === 0 && !busy.some(Boolean);
  }

  /** YAWL's definition, by trying everything in the whole net, with past reminders forgotten. */
  orJoinEnabled(state: NaiveState, join: TaskNode): boolean {
    const marked = join.inputs.filter((place) => state.tokens[place]);
    if (marked.length === 0 || marked.length === join.inputs.length) return marked.length > 0;
    const first = { ...state, reminded: state.reminded.map(() => 0) };
    const seen = new Map([[keyOf(first), first]]);
    for (const now of seen.values()) {
      const count = join.inputs.filter((place) => now.tokens[place]).length;
      if (count > marked.length && marked.every((place) => now.tokens[place])) return false;
      if (seen.size > this.mostStates) throw new TooLarge('lookahead');
      for (const task of this.graph.tasks) {
        for (const next of Object.values(this.#events(now, task, join)).flat())
          seen.set(keyOf(next), next);
      }
    }
    return true;
  }

  /** @param waiting The OR-join that is looking ahead, if one is. */
  #events(state: NaiveState, task: TaskNode, waiting?: TaskNode): Record<Event, NaiveState[]> {
    const { id, milestone, mutex, detours } = task;
    const detour = (kind: string, states: NaiveState[]): NaiveState[] =>
      detours
        .filter((way) => way.kind === kind)
        .flatMap(({ places }) => states.map((from) => this.#deliver(from, places)));
    const joined = task === waiting ? [] : this.#joins(state, task, waiting);
    const stopped = state.busy[id] ? [stop(state, id)] : [];
    const isLocked = this.graph.tasks.some((t) => mutex && t.mutex === mutex && state.busy[t.id]);
    const mayStart = (milestone === undefined || state.tokens[milestone]) && (!isLocked || waiting);
    const started = joined.map((next) => ({ ...next, busy: plus(next.busy, id, 1) }));
    const active = at(state.busy, id) + (joined.length > 0 ? offers(state, task, waiting) : 0);
    const reminded = { ...state, reminded: plus(state.reminded, id, 1) };
    return {
      start: mayStart ? started : [],
      finish: stopped.flatMap((done) => this.#finishes(done, task, waiting)),
      error: detour('error', stopped),
      missed: detour('deadline', joined),
      overdue: detour('deadline', stopped),
      reminder: detour('reminder', active > at(state.reminded, id) ? [reminded] : []),
    };
  }

  /** The states in which the task's join has just taken its tokens. */
  #joins(state: NaiveState, task: TaskNode, waiting?: TaskNode): NaiveState[] {
    const { id, inputs, join } = task;
    const marked = inputs.filter((place) => state.tokens[place]);
    if (marked.length === 0) return [];

    const taking = (places: number[]): NaiveState => {
      const next = copy(state);
      for (const place of places) next.tokens[place] = (next.tokens[place] as number) - 1;
      if (typeof join === 'number') {
        for (const place of inputs) if (!places.includes(place)) next.debts.push([id, place]);
      }
      Reflect.deleteProperty(next.expected, id);
      this.#forgetLapsed(next, waiting, task);
      return next;
    };
    if (join === 'xor' || (join === 'or' && waiting)) return marked.map((p) => taking([p]));
    let isReady: boolean;
    if (join === 'and') isReady = marked.length === inputs.length;
    else if (join !== 'or') isReady = marked.length >= join && !state.debts.some(([t]) => t === id);
    else if (this.matched.has(id)) isReady = marked.length === state.expected[id];
    else isReady = this.orJoinEnabled(state, task);
    return isReady ? [taking(marked)] : [];
  }

  #finishes(done: NaiveState, task: TaskNode, waiting?: TaskNode): NaiveState[] {
    if (task.ends) return [this.#empty()];
    done = copy(done);
    for (const place of task.clears) done.tokens[place] = 0;
    for (const other of task.withdraws) done.busy[other] = 0;
    done.debts = done.debts.filter(
      ([t, p]) => !task.forgives.some((debt) => debt.task === t && debt.place === p),
    );
    this.#forgetLapsed(done, waiting);
    return splitChoices(task).map((places) => {
      const next = this.#deliver(done, places);
      for (const [join, split] of waiting ? [] : this.matched) {
        if (split !== task.id) continue;
        if (join in next.expected) throw new Error('A matched block was entered twice at once.');
        next.expected[join] = places.length;
      }
      return next;
    });
  }

  #empty(): NaiveState {
    const zeros = (items: unknown[]): number[] => items.map(() => 0);
    const { tasks, places } = this.graph;
    return {
      tokens: zeros(places),
      busy: zeros(tasks),
      debts: [],
      reminded: zeros(tasks),
      expected: {},
    };
  }

  #forgetLapsed(state: NaiveState, waiting?: TaskNode, starting?: TaskNode): void {
    state.reminded = this.graph.tasks.map((task) => {
      const active = at(state.busy, task.id) + offers(state, task, waiting);
      return Math.min(at(state.reminded, task.id), task === starting ? Infinity : active);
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

/** How many times over the task's tokens would let it start. */
function offers({ tokens }: NaiveState, task: TaskNode, waiting?: TaskNode): number {
  const { inputs, join } = task;
  const counts = inputs.map((place) => at(tokens, place)).filter(Boolean);
  if (join === 'xor' || (join === 'or' && waiting && waiting !== task))
    return counts.reduce((sum, count) => sum + count, 0);
  if (counts.length === 0) return 0;
  if (join === 'and') return counts.length === inputs.length ? Math.min(...counts) : 0;
  return Number(join === 'or' || counts.length >= join);
}

function stop(state: NaiveState, id: number): NaiveState {
  return { ...state, busy: plus(state.busy, id, -1), reminded: plus(state.reminded, id, -1) };
}

function plus(counts: number[], index: number, change: number): number[] {
  return counts.with(index, Math.max(at(counts, index) + change, 0));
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

function copy({ tokens, busy, debts, reminded, expected }: NaiveState): NaiveState {
  return {
    tokens: [...tokens],
    busy: [...busy],
    debts: [...debts],
    reminded,
    expected: { ...expected },
  };
}

function keyOf({ tokens, busy, debts, reminded, expected }: NaiveState): string {
  return [tokens, busy, debts.map(String).sort(), reminded, Object.entries(expected)].join('|');
}
