import { parse } from 'yaml';
import { buildGraph, type Graph } from '../../../src/schema/graph.js';
import type { NetSource, SchemaSource, TaskSource } from '../../../src/schema/normalize.js';
import { parseSchema } from '../../../src/schema/parse.js';

export type Tasks = Record<string, TaskSource>;

/** Fills in what these tests do not care about: the role, the fields' types and each net's start. */
export function schemaOf(outline: string | Partial<SchemaSource>): SchemaSource {
  const given = (typeof outline === 'string' ? parse(outline) : outline) as SchemaSource;
  const data: Record<string, true> = { x: true, y: true };
  const complete = (net: NetSource): NetSource => {
    const tasks = Object.entries(net.tasks).map(([name, task]) => [name, { role: 'a', ...task }]);
    for (const field of Object.values(net.tasks).flatMap(({ writes = [] }) => writes))
      data[field] = true;
    return { ...net, start: String(tasks[0]?.[0]), tasks: Object.fromEntries(tasks) as Tasks };
  };
  const nets = Object.entries(given.nets ?? {}).map(([name, net]) => [name, complete(net)]);
  return { ...complete(given), name: 'test', roles: ['a'], data, nets: Object.fromEntries(nets) };
}

export function graphOf(outline: string | Partial<SchemaSource>): Graph {
  const { schema, problems } = parseSchema(schemaOf(outline));
  if (!schema) throw new Error(JSON.stringify(problems));
  return buildGraph(schema.nets[0]);
}

export const guarded = (...names: string[]): { to: string; when: string }[] =>
  names.map((to) => ({ to, when: 'true' }));

/** Tasks `<name>0`, `<name>1`... in a row that leads to `next`. */
export function chain(name: string, length: number, next?: string): Tasks {
  const link = (index: number): TaskSource => {
    const to = index + 1 < length ? `${name}${index + 1}` : next;
    return to === undefined ? {} : { next: to };
  };
  return Object.fromEntries(Array.from({ length }, (_, index) => [`${name}${index}`, link(index)]));
}

/** `fork`, then 30 branches that each hold a choice and a loop, then `join`. */
export function wide(split: 'and' | 'or', join: TaskSource): Tasks {
  const names = Array.from({ length: 30 }, (_, index) => `b${index}_`);
  const firsts = names.map((name) => `${name}choose`);
  const tasks: Tasks = { fork: { split, next: split === 'or' ? guarded(...firsts) : firsts } };
  for (const b of names) {
    tasks[`${b}choose`] = { split: 'xor', next: [...guarded(`${b}left`), `${b}right`] };
    tasks[`${b}left`] = { next: `${b}do` };
    tasks[`${b}right`] = { next: `${b}do` };
    tasks[`${b}do`] = { next: `${b}test` };
    tasks[`${b}test`] = { split: 'xor', next: [...guarded(`${b}do`), 'join'] };
  }
  return { ...tasks, join };
}

/** Puts tasks that end in `repeat` into a loop. */
export function looped(tasks: Tasks): Tasks {
  const first = Object.keys(tasks)[0] as string;
  return { ...tasks, repeat: { split: 'xor', next: [...guarded(first), 'finish'] }, finish: {} };
}

/** Gives each task a field of its own. */
export function writing(tasks: Tasks): Tasks {
  return Object.fromEntries(
    Object.entries(tasks).map(([name, task]) => [name, { ...task, writes: [`${name}_out`] }]),
  );
}

/** Gives each task that has one `next` an error flow to it, and a deadline. */
export function recovering(tasks: Tasks, late: (next: string) => TaskSource['deadline']): Tasks {
  const recover = (task: TaskSource): TaskSource =>
    typeof task.next === 'string'
      ? { ...task, errors: { FAILED: task.next }, deadline: late(task.next) }
      : task;
  return Object.fromEntries(Object.entries(tasks).map(([name, task]) => [name, recover(task)]));
}

/** About `size` tasks in chains, choices, loops and parallel blocks, nested in turn. */
export function nested(size: number): Tasks {
  const tasks: Tasks = { begin: {} };
  let count = 0;
  const add = (task: TaskSource): string => {
    tasks[`t${++count}`] = task;
    return `t${count}`;
  };
  const build = (budget: number, next: string, depth: number): string => {
    if (budget < 4) return budget < 1 ? next : build(budget - 1, add({ next }), depth);
    const shape = (['chain', 'and', 'loop', 'or', 'chain', 'xor'] as const)[depth % 6];
    const half = Math.floor(budget / 2);
    if (shape === 'chain') return build(half, build(budget - half, next, depth + 1), depth + 2);
    if (shape === 'loop') {
      const test: TaskSource = { split: 'xor' };
      const body = build(budget - 1, add(test), depth + 1);
      test.next = [...guarded(body), next];
      return body;
    }
    const join = add({ next, join: shape });
    const branches = [half - 1, budget - half - 1].map((part) => build(part, join, depth + 1));
    return add({ split: shape, next: shape === 'and' ? branches : guarded(...branches) });
  };
  tasks.begin = { next: build(size - 2, add({}), 0) };
  return tasks;
}
