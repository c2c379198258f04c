import assert from 'node:assert/strict';
import type { Join, Net, Split, Task } from './model.js';

/** What a task does to tokens, without its names or data. Numbers stand for places and tasks. */
export interface Transition {
  id: number;
  join: Join;
  inputs: number[];
  split: Split;
  /** One for each entry of `next`, in its order. Entries of an `xor` split may share a place. */
  outputs: { place: number; guarded: boolean }[];
  /** Its other ways out: one for each of `errors`, in their order, and then its deadline's. */
  detours: Detour[];
  milestone?: number;
  mutex?: string;
  /** The places that its completion empties. */
  clears: number[];
  /** The tasks whose running work its completion withdraws. */
  withdraws: number[];
  /** Inputs of N-of-M joins whose source it cancels, and for which those joins stop waiting. */
  forgives: { task: number; place: number }[];
  /** Set if its completion stops everything else in its net, or in the case. */
  ends?: 'net' | 'case';
}

/**
 * A way out that marks all its places, and writes, cancels and ends nothing. An `error` ends running
 * work. A `deadline` does too, or else takes the tokens of work that has not started, whatever its
 * `while` or `mutex`. A `reminder` comes at those same times, and leaves work and tokens as they are.
 */
export interface Detour {
  kind: 'error' | 'deadline' | 'reminder';
  places: number[];
}

export interface TaskNode extends Transition {
  task: Task;
}

export interface PlaceNode {
  id: number;
  /** Only a place that the author declared has one. The others are flows between two tasks. */
  name?: string;
  producers: number[];
  consumers: number[];
  /** The tasks that name it in `while`. */
  watchers: number[];
}

/** A net with each flow made a place. Ids are positions in `tasks` and `places`. */
export interface Graph {
  net: Net;
  start: number;
  tasks: TaskNode[];
  places: PlaceNode[];
}

/** An item that a valid graph is known to have. */
export function at<T>(items: readonly T[], index: number): T {
  const item = items[index];
  assert(item !== undefined);
  return item;
}

/** The net must be valid: every name that it uses must exist. */
export function buildGraph(net: Net): Graph {
  const places: PlaceNode[] = [];
  const addPlace = (name: string | undefined, consumers: TaskNode[]): PlaceNode => {
    const id = places.length;
    for (const consumer of consumers) consumer.inputs.push(id);
    places.push({ id, name, producers: [], consumers: consumers.map(idOf), watchers: [] });
    return at(places, id);
  };
  const tasks = net.tasks.map(bareNode);
  const tasksByName = new Map(tasks.map((node) => [node.task.name, node]));
  const tasksNamed = (names: string[]): TaskNode[] =>
    names.flatMap((name) => tasksByName.get(name) ?? []);
  const declared = new Map(
    net.places.map(({ name, next }) => [name, addPlace(name, tasksNamed(next))]),
  );
  const flowTo = (name: string): PlaceNode =>
    declared.get(name) ?? addPlace(undefined, tasksNamed([name]));

  const start = flowTo(net.start).id;
  for (const node of tasks) {
    const flows = new Map(targetsOf(node.task).map((to) => [to, flowTo(to)]));
    const placeOf = (to: string): number => (flows.get(to) as PlaceNode).id;
    for (const place of flows.values()) place.producers.push(node.id);
    node.outputs = node.task.next.map(({ to, when }) => ({
      place: placeOf(to),
      guarded: when !== undefined,
    }));
    node.detours = detoursOf(node.task).map(({ kind, next }) => ({
      kind,
      places: next.map(placeOf),
    }));
    const milestone = declared.get(node.task.while ?? '');
    node.milestone = milestone?.id;
    milestone?.watchers.push(node.id);
  }

  const graph = { net, start, tasks, places };
  for (const node of tasks) {
    const { cancels } = node.task;
    if (!Array.isArray(cancels)) continue;
    const emptied = cancels.flatMap((name) => declared.get(name) ?? []);
    addCancellation(graph, node, tasksNamed(cancels), emptied);
  }
  return graph;
}

export function detoursOf({ errors, deadline }: Task): { kind: Detour['kind']; next: string[] }[] {
  const routes = errors.map(({ next }) => ({ kind: 'error' as const, next }));
  return deadline
    ? [...routes, { kind: deadline.keep ? 'reminder' : 'deadline', next: deadline.next }]
    : routes;
}

/** The tasks and places to which a task can lead, in any way. Each has one flow from it. */
export function targetsOf(task: Task): string[] {
  const detours = detoursOf(task).flatMap(({ next }) => next);
  return [...new Set([...task.next.map(({ to }) => to), ...detours])];
}

/** The places that a task can mark, in any way. */
export function placesFedBy({ outputs, detours }: Transition): number[] {
  return [
    ...new Set([...outputs.map(({ place }) => place), ...detours.flatMap(({ places }) => places)]),
  ];
}

export function endedBy({ cancels, fails }: Task): Transition['ends'] {
  if (fails !== undefined) return 'case';
  return typeof cancels === 'string' ? cancels : undefined;
}

function bareNode(task: Task, id: number): TaskNode {
  const { join = 'xor', split, mutex } = task;
  const ends = endedBy(task);
  const lists = { inputs: [], outputs: [], detours: [], clears: [], withdraws: [], forgives: [] };
  return { id, task, join, split, mutex, ends, ...lists };
}

function addCancellation(
  { tasks, places }: Graph,
  canceller: TaskNode,
  withdrawn: TaskNode[],
  emptied: PlaceNode[],
): void {
  const directFlows = withdrawn
    .flatMap(({ inputs }) => inputs)
    .filter((place) => at(places, place).name === undefined);
  canceller.withdraws = withdrawn.map(idOf);
  canceller.clears = [...emptied.map(idOf), ...directFlows];

  const fed = withdrawn.flatMap(placesFedBy);
  canceller.forgives = [...new Set([...emptied.map(idOf), ...fed])].flatMap((place) =>
    at(places, place)
      .consumers.filter((task) => typeof at(tasks, task).join === 'number')
      .map((task) => ({ task, place })),
  );
}

function idOf({ id }: { id: number }): number {
  return id;
}

/** A place in the author's terms: its name, or the two ends of its flow. */
export function placeLabel({ tasks, places }: Graph, id: number): string {
  const { name, producers, consumers } = at(places, id);
  const nameOf = (task?: number): string =>
    task === undefined ? 'start' : at(tasks, task).task.name;
  return name ?? `${nameOf(producers[0])} → ${nameOf(consumers[0])}`;
}
