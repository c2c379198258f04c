import { durationMs } from './duration.js';
import type { Branch, Due, Each, FieldSchema, Join, Net, Schema, Split, Task } from './model.js';

type Expression = string | number | boolean;
type Targets = string | string[];

interface DueSource {
  after?: string;
  at?: string;
}

/** A schema as it is written. language.json describes the same shape. */
export interface SchemaSource extends NetSource {
  name: string;
  roles: string[];
  data?: Record<string, FieldSchema>;
  input?: string[];
  output?: string[];
  nets?: Record<string, NetSource>;
  cancel?: { by?: string[]; until?: string };
  deadline?: DueSource & { fails?: string };
}

export interface NetSource {
  description?: string;
  start: string;
  manager?: string;
  tasks: Record<string, TaskSource>;
  places?: Record<string, { description?: string; next?: Targets }>;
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
  errors?: Record<string, Targets>;
  fails?: string;
  deadline?: DueSource & { next: Targets; keep?: boolean; every?: string };
  undo?: string;
  final?: boolean;
  undoes?: Targets;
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
    cancel: {
      by: sorted(source.cancel?.by ?? source.roles.slice(0, 1)),
      until: source.cancel?.until,
    },
    deadline: source.deadline && { ...normalizeDue(source.deadline), fails: source.deadline.fails },
  };
}

function normalizeNet({ start, manager, tasks, places }: NetSource): Net {
  const all = byName(tasks).map(([name, task]) => normalizeTask(name, task));
  const undos = new Set(all.map(({ undo }) => undo));
  return {
    start,
    manager,
    tasks: all.filter(({ name }) => !undos.has(name)),
    undoTasks: all.filter(({ name }) => undos.has(name)),
    places: byName(places).map(([name, { next }]) => ({ name, next: sorted(next) })),
  };
}

export function normalizeTask(name: string, source: TaskSource): Task {
  const { split = 'and', next = [], cancels, each, after, net, deadline } = source;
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
    afterMs: lengthOf(after),
    while: source.while,
    mutex: source.mutex,
    cancels: Array.isArray(cancels) ? sorted(cancels) : cancels,
    each: each && { wait: true, open: false, sequential: false, ...each },
    net,
    errors: byName(source.errors).map(([code, targets]) => ({ code, next: sorted(targets) })),
    fails: source.fails,
    deadline: deadline && {
      ...normalizeDue(deadline),
      next: sorted(deadline.next),
      keep: deadline.keep ?? false,
      everyMs: lengthOf(deadline.every),
    },
    undo: source.undo,
    final: source.final ?? false,
    undoes: sorted(source.undoes),
  };
}

function normalizeDue({ after, at }: DueSource): Due {
  return { afterMs: lengthOf(after), at: at?.trim() };
}

function lengthOf(duration: string | undefined): number | undefined {
  return duration === undefined ? undefined : durationMs(duration);
}

function normalizeBranch(entry: string | { to: string; when?: Expression }): Branch {
  if (typeof entry === 'string') return { to: entry };
  return { to: entry.to, when: entry.when?.toString().trim() };
}

function sorted(names: Targets = []): string[] {
  return [...new Set([names].flat())].sort();
}

function byName<T>(record: Record<string, T> = {}): [string, T][] {
  return Object.entries(record).sort(([a], [b]) => compare(a, b));
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
