import { compileExpression, type Expression, isReserved } from './expression.js';
import type { Net, Schema, Task } from './model.js';

/** The fields that a task gives a new value: by its work, its subnet or `set`. */
export function writtenFields(task: Task): string[] {
  return [...new Set([...task.writes, ...task.set.map(({ field }) => field)])];
}

/** What an expression names. One that does not compile is reported by validation. */
function usesOf(source: string | undefined): Pick<Expression, 'fields' | 'earlier' | 'counted'> {
  try {
    if (source !== undefined) return compileExpression(source);
  } catch {
    // Falls through to nothing.
  }
  return { fields: [], earlier: [], counted: [] };
}

export function fieldsOf(source: string | undefined): string[] {
  return usesOf(source).fields.filter((name) => !isReserved(name));
}

/** The fields whose previous values, and the tasks whose runs, `set` and the guards ask about. */
export function historyUsedBy({ set, next }: Task): { earlier: string[]; counted: string[] } {
  const uses = [...set.map(({ expression }) => expression), ...next.map(({ when }) => when)].map(
    usesOf,
  );
  return {
    earlier: [...new Set(uses.flatMap(({ earlier }) => earlier))],
    counted: [...new Set(uses.flatMap(({ counted }) => counted))],
  };
}

/** The fields that `set` and the guards use before `set` has written them. */
export function fieldsUsedOnCompletion(task: Task): string[] {
  const assigned = new Set<string>();
  const used = new Set<string>();
  const use = (source?: string): void => {
    for (const field of fieldsOf(source)) if (!assigned.has(field)) used.add(field);
  };
  for (const { field, expression } of task.set) {
    use(expression);
    assigned.add(field);
  }
  for (const { when } of task.next) use(when);
  return [...used];
}

/** The fields whose earlier values the task's own role must have before the task can start. */
export function fieldsNeededToStart(task: Task): string[] {
  const forWork = task.net === undefined ? task.reads : [];
  const forCompletion = fieldsUsedOnCompletion(task).filter((name) => !task.writes.includes(name));
  return [...new Set([...forWork, ...fieldsOf(task.each?.in), ...forCompletion])].filter(
    (name) => name !== task.each?.as,
  );
}

/** Every field: the declared ones, and the `as` of each multiple-instance task. */
export function allFields(schema: Schema): string[] {
  const items = schema.nets.flatMap(({ tasks }) => tasks.flatMap(({ each }) => each?.as ?? []));
  return [...new Set([...schema.data.keys(), ...items])].sort();
}

/** A net and every net that can run beneath it. */
export function netsUnder(schema: Schema, top: Net): Set<Net> {
  const found = new Set([top]);
  for (const { tasks } of found) {
    for (const task of tasks) {
      const subnet = subnetOf(schema, task);
      if (subnet) found.add(subnet);
    }
  }
  return found;
}

export function subnetOf(schema: Schema, task: Task): Net | undefined {
  return task.net === undefined ? undefined : schema.nets.find(({ name }) => name === task.net);
}

/**
 * For each net, how many lists deep each collected field stands in it: inside an instance, such a
 * field holds one element. A net that is run in differing ways has several depths for a field.
 */
export function collectionDepths(
  schema: Schema,
  limit: number,
): Map<Net, Map<string, Set<number>>> {
  const depths = new Map(schema.nets.map((net) => [net, new Map<string, Set<number>>()]));
  const collected = schema.nets.flatMap(({ tasks }) =>
    tasks.flatMap((task) => (task.each ? task.writes : [])),
  );
  const enter = (net: Net, field: string, depth: number): void => {
    const known = depths.get(net)?.get(field) ?? new Set();
    if (known.has(depth) || depth > limit) return;
    depths.get(net)?.set(field, known.add(depth));
    for (const task of net.tasks) {
      const subnet = subnetOf(schema, task);
      if (subnet) enter(subnet, field, depth + Number(!!task.each && task.writes.includes(field)));
    }
  };
  for (const field of new Set(collected)) enter(schema.nets[0], field, 0);
  return depths;
}
