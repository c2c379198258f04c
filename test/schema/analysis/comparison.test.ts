import { expect, test } from 'vitest';
import { cycles, reachable } from '../../../src/schema/analysis/digraph.js';
import { Flow } from '../../../src/schema/analysis/flow.js';
import { Lookahead } from '../../../src/schema/analysis/lookahead.js';
import { placeSlot, taskSlot } from '../../../src/schema/analysis/marking.js';
import { type OrJoinPlan, planOrJoins } from '../../../src/schema/analysis/or-joins.js';
import { checkSoundness } from '../../../src/schema/analysis/soundness.js';
import { analyzeStructure } from '../../../src/schema/analysis/structure.js';
import { at, buildGraph, type Graph, type TaskNode } from '../../../src/schema/graph.js';
import { parseSchema } from '../../../src/schema/parse.js';
import type { Problem } from '../../../src/schema/problem.js';
import { NaiveGame, type NaiveState, TooLarge, type Visit } from './naive.js';
import { randomSchema } from './random-nets.js';

/** For a longer run: `NETS=100000 FIRST_SEED=5000 npx vitest run comparison`. */
const NETS = Number(process.env.NETS ?? 1500);
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 0);
const MOST_STATES = Number(process.env.MOST_STATES ?? 400);

type Count = (what: string) => void;

test('the analysis agrees with trying every run of a random net', { timeout: 0 }, () => {
  const seen: Record<string, number> = {};
  const count: Count = (what) => void (seen[what] = (seen[what] ?? 0) + 1);
  for (let seed = FIRST_SEED; seed < FIRST_SEED + NETS; seed++) {
    try {
      compare(seed, count);
    } catch (error) {
      throw new Error(`Seed ${seed}: ${JSON.stringify(randomSchema(seed))}`, { cause: error });
    }
  }
  if (process.env.NETS) console.log(seen);

  // The comparison means little unless the nets show every kind of behaviour.
  const problems = ['deadlock', 'dead-task', 'no-way-to-finish', 'never-waits', 'parallel-writes'];
  const others = ['sound', 'grows', 'unstated-join', 'matched', 'watched', 'waits', 'fires'];
  const detours = ['error', 'missed', 'overdue', 'reminder', 'matched with a detour'];
  for (const what of [...problems, ...others, ...detours])
    expect(seen[what], what).toBeGreaterThan(NETS / 200);
});

function compare(seed: number, count: Count): void {
  const { schema } = parseSchema(randomSchema(seed));
  if (!schema) return count('invalid');
  const graph = buildGraph(schema.nets[0]);
  const plans = planOrJoins(graph);
  const matched = [...plans].flatMap(([join, plan]) =>
    plan.kind === 'matched' ? [[join, plan.split] as const] : [],
  );
  const naive = new NaiveGame(graph, new Map(matched), MOST_STATES);
  let visits: Visit[];
  try {
    visits = naive.explore();
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    if (error.reason !== 'tokens') return count('too large');
    const { verdict } = checkSoundness(schema, 400_000);
    if (verdict === 'sound') {
      expect(growsWithoutReminders(graph, new Map(matched))).toBe(false);
      return count('only reminders grow');
    }
    return count(verdict === 'unsound' ? 'grows' : 'grows unseen');
  }

  const { verdict, problems } = checkSoundness(schema);
  count('compared');
  for (const event of new Set(visits.flatMap(({ edges }) => edges.map(({ event }) => event))))
    count(event);
  for (const what of new Set([verdict, ...problems.map(({ code }) => code)])) count(what);
  expect(verdict).not.toBe('inconclusive');
  compareProgress(graph, naive, visits, problems);
  compareRaces(graph, visits, problems);
  compareConcurrency(graph, visits);
  for (const [join, plan] of plans) {
    count(plan.kind);
    const feeders = graph.tasks.filter(({ detours }) =>
      detours.some(({ places }) =>
        places.some((place) => at(graph.tasks, join).inputs.includes(place)),
      ),
    );
    if (plan.kind === 'matched' && feeders.length > 0) count('matched with a detour');
    const isOnlyOrJoin = plans.size === 1;
    comparePlan(graph, at(graph.tasks, join), plan, isOnlyOrJoin, naive, visits, count);
  }
}

/** Leaves out only the reminders that cannot come back to their own task. */
function growsWithoutReminders(graph: Graph, matched: Map<number, number>): boolean {
  const { next } = new Flow(graph.tasks);
  const tasks = graph.tasks.map((task) => ({
    ...task,
    detours: task.detours.filter(
      ({ kind, places }) =>
        kind !== 'reminder' || reachable(places.map(placeSlot), next).has(taskSlot(task.id)),
    ),
  }));
  try {
    new NaiveGame({ ...graph, tasks }, matched, MOST_STATES).explore();
    return false;
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    return error.reason === 'tokens';
  }
}

function waits({ task: { task }, event }: Visit['edges'][number]): boolean {
  const isTimed = event === 'missed' || event === 'overdue' || event === 'reminder';
  return isTimed ? task.deadline?.afterMs !== 0 : task.work;
}

function compareProgress(
  graph: Graph,
  naive: NaiveGame,
  visits: Visit[],
  problems: Problem[],
): void {
  expect(withCode(problems, 'unbounded')).toEqual([]);
  const halts = visits.filter(({ edges }) => edges.length === 0);
  const deadlocks = withCode(problems, 'deadlock', 'stranded-token');
  expect(shortestRun(deadlocks)).toBe(
    fewestStarts(halts.filter(({ state }) => !naive.isFinished(state))),
  );

  const canHalt = grow(visits, halts, ({ edges }, found) => edges.some(({ to }) => found.has(to)));
  expect(withCode(problems, 'no-way-to-finish').length > 0).toBe(canHalt.size < visits.length);

  const mustWait = grow(visits, [], ({ edges }, found) =>
    edges.every((edge) => waits(edge) || found.has(edge.to)),
  );
  expect(withCode(problems, 'never-waits').length > 0).toBe(mustWait.size < visits.length);

  const dead = graph.tasks.filter(({ id }) => !visits.some(({ state }) => state.busy[id]));
  const blamed = withCode(problems, 'dead-task').map(({ path }) => path[1]);
  expect(dead.map(({ task }) => task.name)).toEqual(expect.arrayContaining(blamed));
  if (deadlocks.length === 0) expect(blamed.length > 0).toBe(dead.length > 0);
}

function compareRaces({ tasks, places }: Graph, visits: Visit[], problems: Problem[]): void {
  const stops = (a: TaskNode, b: TaskNode): boolean => !!a.ends || a.withdraws.includes(b.id);
  for (const field of ['x', 'y']) {
    const writers = tasks.filter(({ task }) => task.set[0]?.field === field);
    const race = (a: TaskNode, b: TaskNode): Visit[] =>
      stops(a, b) && stops(b, a)
        ? []
        : visits.filter(({ state: { busy } }) => busy[a.id] && at(busy, b.id) > Number(a === b));
    const lengths = writers.flatMap((a) => writers.map((b) => fewestStarts(race(a, b))));
    const reported = withCode(problems, 'parallel-writes').filter(({ path }) => path[3] === field);
    expect(reported.length > 0).toBe(lengths.some(Number.isFinite));
    if (reported.length > 0) expect(lengths).toContain(shortestRun(reported));
  }

  const crowded = tasks.filter(
    ({ task, inputs }) =>
      task.join === undefined &&
      visits.some(({ state }) => inputs.reduce((sum, p) => sum + at(state.tokens, p), 0) > 1),
  );
  const blamed = withCode(problems, 'unstated-join').map(({ path }) => path[1]);
  expect(crowded.map(({ task }) => task.name)).toEqual(expect.arrayContaining(blamed));
  const onlyAndJoins = tasks.every(({ task }) => task.join === undefined || task.join === 'and');
  // With no loop or stated merge to explain a second token, branches must have met unannounced.
  const hasLoop =
    cycles(
      tasks.map(({ id }) => taskSlot(id)),
      new Flow(tasks).next,
    ).length > 0;
  // A task that loses a race may be offered again without a loop, and so have a second reminder.
  const remindsInRace = tasks.some(
    ({ task, inputs }) =>
      task.deadline?.keep &&
      inputs.length > 1 &&
      inputs.some((p) => at(places, p).consumers.length > 1),
  );
  if (
    onlyAndJoins &&
    !remindsInRace &&
    !hasLoop &&
    tasks.every(({ inputs, task }) => !task.join || inputs.length > 1)
  ) {
    expect(blamed.length > 0).toBe(crowded.length > 0);
  }
}

function compareConcurrency(graph: Graph, visits: Visit[]): void {
  const { concurrency } = analyzeStructure(graph);
  const missed = visits.filter(({ state }) => {
    const slots = [
      ...state.tokens.flatMap((count, id) => Array<number>(count).fill(placeSlot(id))),
      ...state.busy.flatMap((count, id) => Array<number>(count).fill(taskSlot(id))),
    ];
    return slots.some((a, index) => slots.slice(0, index).some((b) => !concurrency.has(a, b)));
  });
  expect(missed.map(({ state }) => state)).toEqual([]);
}

function comparePlan(
  graph: Graph,
  join: TaskNode,
  plan: OrJoinPlan,
  isOnlyOrJoin: boolean,
  naive: NaiveGame,
  visits: Visit[],
  count: Count,
): void {
  // YAWL would also wait for a token that is parked at another OR-join; a matched join does not.
  if (plan.kind === 'matched' && !isOnlyOrJoin) return;
  const deciders = plan.kind === 'matched' ? [counting(join)] : lookingAhead(graph, join, plan);
  for (const { state } of visits) {
    if (!join.inputs.some((place) => state.tokens[place])) continue;
    let enabled: boolean;
    try {
      enabled = naive.orJoinEnabled(state, join);
    } catch (error) {
      if (error instanceof TooLarge) continue;
      throw error;
    }
    count(enabled ? 'fires' : 'waits');
    if (deciders.some((decide) => decide(state) !== enabled)) {
      expect.fail(`${join.task.name} should be ${String(enabled)} in ${JSON.stringify(state)}`);
    }
  }
}

function counting({ id, inputs }: TaskNode): (state: NaiveState) => boolean {
  return ({ tokens, expected }) => inputs.filter((place) => tokens[place]).length === expected[id];
}

/** One that sees the whole net, and one that sees only what the plan watches. */
function lookingAhead(
  graph: Graph,
  join: TaskNode,
  { places, tasks }: Extract<OrJoinPlan, { kind: 'watched' }>,
): ((state: NaiveState) => boolean)[] {
  const whole = new Lookahead(graph.tasks, join.id);
  const region = new Lookahead(
    graph.tasks.filter(
      ({ id, inputs }) => tasks.includes(id) || inputs.some((p) => places.includes(p)),
    ),
    join.id,
  );
  const ask = (lookahead: Lookahead, state: NaiveState): boolean =>
    lookahead.isEnabled({
      tokens: new Map(
        [...state.tokens.entries()].filter(([id]) => lookahead === whole || places.includes(id)),
      ),
      busy: new Map(
        [...state.busy.entries()].filter(([id]) => lookahead === whole || tasks.includes(id)),
      ),
      debts: state.debts.map(([task, place]) => ({ task, place })),
    });
  return [(state) => ask(whole, state), (state) => ask(region, state)];
}

/** The least set that holds `first` and every visit that `belongs` with it. */
function grow(
  visits: Visit[],
  first: Visit[],
  belongs: (visit: Visit, found: Set<Visit>) => boolean,
): Set<Visit> {
  const found = new Set(first);
  for (let size = -1; size < found.size;) {
    size = found.size;
    for (const visit of visits.toReversed()) if (belongs(visit, found)) found.add(visit);
  }
  return found;
}

const withCode = (problems: Problem[], ...codes: string[]): Problem[] =>
  problems.filter(({ code }) => codes.includes(code));
const fewestStarts = (visits: Visit[]): number => Math.min(...visits.map(({ starts }) => starts));
const shortestRun = (problems: Problem[]): number =>
  Math.min(...problems.map(({ run }) => run?.length ?? NaN));
