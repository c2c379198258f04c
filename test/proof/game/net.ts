/** A schema's source, with every flow made a place. Only its types come from src/. */
import assert from 'node:assert/strict';
import type { NetSource, SchemaSource, TaskSource } from '../../../src/schema/normalize.js';

export interface Task extends Omit<TaskSource, 'reads' | 'writes'> {
  name: string;
  reads: string[];
  writes: string[];
  inputs: string[];
  outputs: { place: string; when?: string }[];
  afterMs?: number;
  /** What its `cancels` list names, the places that this empties, and the debts that it forgives. */
  withdraws: string[];
  clears: string[];
  forgives: string[];
}

export interface Net {
  start: string;
  manager?: string;
  tasks: Task[];
  declared: string[];
  /** Declared places with no way out. */
  ends: string[];
  /** Whether it stands for one instance of an `each` that has no subnet. */
  isPlainInstance: boolean;
}

export class Rules {
  readonly root: Net;
  readonly #subnets = new Map<Task, Net>();

  constructor(readonly schema: SchemaSource) {
    this.root = readNet(schema);
    const named = new Map(Object.entries(schema.nets ?? {}).map(([k, net]) => [k, readNet(net)]));
    for (const task of [this.root, ...named.values()].flatMap(({ tasks }) => tasks)) {
      const subnet = task.net ? named.get(task.net) : task.each && instanceNet(task, task.each.as);
      if (subnet) this.#subnets.set(task, subnet);
    }
  }

  subnetOf(task: Task): Net | undefined {
    return this.#subnets.get(task);
  }
}

export function branchesOf({ next = [] }: TaskSource) {
  return [next].flat().map((entry) => (typeof entry === 'string' ? { to: entry } : entry));
}

function readNet({ start, manager, tasks, places = {} }: NetSource): Net {
  const placeOf = (from: string, to: string) => (to in places ? to : `${from}→${to}`);
  const flows = [
    { from: '', to: start },
    ...Object.entries(tasks).flatMap(([from, task]) =>
      branchesOf(task).map(({ to }) => ({ from, to })),
    ),
  ];
  const placesOf = (matches: (flow: (typeof flows)[number]) => boolean) => [
    ...new Set(flows.filter(matches).map(({ from, to }) => placeOf(from, to))),
  ];
  const declared = Object.keys(places);
  const exitsOf = (place: string) => [places[place].next ?? []].flat();

  const readTask = ([name, task]: [string, TaskSource]): Task => {
    const withdraws = Array.isArray(task.cancels) ? task.cancels : [];
    const emptied = declared.filter((place) => withdraws.includes(place));
    return {
      ...task,
      name,
      reads: task.reads ?? [],
      writes: task.writes ?? [],
      inputs: [
        ...placesOf(({ to }) => to === name),
        ...declared.filter((place) => exitsOf(place).includes(name)),
      ],
      outputs: branchesOf(task).map(({ to, when }) => ({
        place: placeOf(name, to),
        when: when?.toString(),
      })),
      afterMs: task.after === undefined ? undefined : millisecondsOf(task.after),
      withdraws,
      clears: placesOf(({ to }) => withdraws.includes(to)).concat(emptied),
      forgives: placesOf(({ from }) => withdraws.includes(from)).concat(emptied),
    };
  };
  return {
    start: placeOf('', start),
    manager,
    tasks: Object.entries(tasks).map(readTask),
    declared,
    ends: declared.filter((place) => exitsOf(place).length === 0),
    isPlainInstance: false,
  };
}

function instanceNet({ name, reads, writes }: Task, as: string): Net {
  const net = readNet({ start: name, tasks: { [name]: { reads: [...reads, as], writes } } });
  return { ...net, isPlainInstance: true };
}

function millisecondsOf(duration: string): number {
  const seconds = /^PT(\d+)S$/.exec(duration)?.[1];
  assert(seconds, `the game knows only whole seconds, not ${duration}`);
  return Number(seconds) * 1000;
}
