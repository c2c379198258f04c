import { durationMs } from './duration.js';
import type { Branch, Each, FieldSchema, Join, Net, Schema, Split, Task } from './model.js';

type Expression = string | number | boolean;

/** A schema as it is written. language.json describes the same shape. */
export interface SchemaSource extends NetSource {
  name: string;
  roles: string[];
  data?: Record<string, FieldSchema>;
  input?: string[];
  output?: string[];
  nets?: Record<string, NetSource>;
}

export interface NetSource {
  description?: string;
  start: string;
  manager?: string;
  tasks: Record<string, TaskSource>;
  places?: Record<string, { description?: string; next?: string | string[] }>;
}

export interface TaskSource {
  description?: string;
  role?: string;
  manager?: string;
  reads?: string[];
  writes?: string[];
  set?: Record<string, Expression>;
  next?: string | (string | { to: string; when?: Expression })[];
  split?: Split;
  join?: Join;
  work?: boolean;
  after?: string;
  while?: string;
  mutex?: string;
  cancels?: string[] | 'net' | 'case';
  each?: Pick<Each, 'in' | 'as'> & Partial<Each>;
  net?: string;
}

export function normalize(source: SchemaSource): Schema {
  return {
    name: source.name,
    roles: [...source.roles.slice(0, 1), ...source.roles.slice(1).sort()],
    data: new Map(byName(source.data)),
    input: sorted(source.input),
    output: sorted(source.output),
    nets: [
      normalizeNet(source),
      ...byName(source.nets).map(([name, net]) => ({ name, ...normalizeNet(net) })),
    ],
  };
}

function normalizeNet({ start, manager, tasks, places }: NetSource): Net {
  return {
    start,
    manager,
    tasks: byName(tasks).map(([name, task]) => normalizeTask(name, task)),
    places: byName(places).map(([name, { next = [] }]) => ({ name, next: sorted([next].flat()) })),
  };
}

function normalizeTask(name: string, source: TaskSource): Task {
  const { split = 'and', next = [], cancels, each, after, net } = source;
  const branches = [next].flat().map(normalizeBranch);
  return {
    name,
    role: source.role,
    manager: source.manager,
    reads: sorted(source.reads),
    writes: sorted(source.writes),
    set: Object.entries(source.set ?? {}).map(([field, value]) => ({
      field,
      expression: String(value).trim(),
    })),
    // Order means something only where the first true guard wins.
    next: split === 'xor' ? branches : branches.sort((a, b) => compare(a.to, b.to)),
    split,
    join: source.join,
    work: source.work !== false && after === undefined && net === undefined,
    afterMs: after === undefined ? undefined : durationMs(after),
    while: source.while,
    mutex: source.mutex,
    cancels: Array.isArray(cancels) ? sorted(cancels) : cancels,
    each: each && { wait: true, open: false, sequential: false, ...each },
    net,
  };
}

function normalizeBranch(entry: string | { to: string; when?: Expression }): Branch {
  if (typeof entry === 'string') return { to: entry };
  return { to: entry.to, when: entry.when?.toString().trim() };
}

function sorted(names: string[] = []): string[] {
  return [...new Set(names)].sort();
}

function byName<T>(record: Record<string, T> = {}): [string, T][] {
  return Object.entries(record).sort(([a], [b]) => compare(a, b));
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
