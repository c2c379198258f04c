import { subnetOf } from '../../dataflow.js';
import { at, type TaskNode } from '../../graph.js';
import type { Schema, Task } from '../../model.js';
import type { Problem } from '../../problem.js';
import type { Budget } from '../budget.js';
import { reachable } from '../digraph.js';
import { taskSlot } from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';
import { covering } from '../search.js';
import { listed } from './wording.js';

/** A subnet task that keeps one mutex while tasks beneath it wait for others. */
interface Holder {
  net: NetAnalysis;
  node: TaskNode;
  holds: string;
  needs: Set<string | undefined>;
}

/** Finds a ring of subnet tasks, busy at once, each of which needs the mutex that the next holds. */
export function* checkMutexes(
  schema: Schema,
  nets: readonly NetAnalysis[],
  budget: Budget,
): Generator<Problem> {
  const holders = nets.flatMap((net) =>
    net.tasks.flatMap((node): Holder[] => {
      if (node.mutex === undefined || node.task.net === undefined) return [];
      const needs = new Set(
        [...tasksWithin(schema, node.task, waitsForEver)].map(({ mutex }) => mutex),
      );
      return [{ net, node, holds: node.mutex, needs }];
    }),
  );
  const overlap = (a: Holder, b: Holder): string[] | undefined =>
    findOverlap(schema, nets, a.node.task, b.node.task, budget);

  for (const [index, first] of holders.entries()) {
    // Each ring is found from its earliest member only.
    const ring = closeRing([first], holders.slice(index + 1), overlap, budget);
    if (!ring) continue;
    const names = listed(ring.map(({ node }) => node.task.name));
    yield {
      code: 'mutex-deadlock',
      message: `${names} can wait for each other for ever: they hold the mutexes ${listed(ring.map(({ holds }) => holds))}, which each other's subnets need.`,
      fix: 'Take nested mutexes in the same order everywhere, or use a single one.',
      path: first.net.pathOf(first.node, 'mutex'),
      run: overlap(first, at(ring, 1)),
    };
  }
}

function closeRing(
  chain: Holder[],
  others: Holder[],
  overlap: (a: Holder, b: Holder) => unknown,
  budget: Budget,
): Holder[] | undefined {
  const last = at(chain, chain.length - 1);
  if (chain.length > 1 && last.needs.has(at(chain, 0).holds)) return chain;
  budget.spend(others.length);
  for (const next of others) {
    if (!last.needs.has(next.holds) || chain.some(({ holds }) => holds === next.holds)) continue;
    if (!chain.every((member) => overlap(member, next))) continue;
    const ring = closeRing([...chain, next], others, overlap, budget);
    if (ring) return ring;
  }
  return undefined;
}

/** A run, in the net where their ways part, that lets two tasks of any nets be busy at once. */
function findOverlap(
  schema: Schema,
  nets: readonly NetAnalysis[],
  one: Task,
  other: Task,
  budget: Budget,
): string[] | undefined {
  const leadsTo = (top: TaskNode, task: Task, avoided?: string): boolean => {
    const under = tasksUnder(schema, top.task, avoided);
    budget.spend(1 + under.size);
    return under.has(task);
  };
  for (const net of nets) {
    const others = net.tasks.filter((node) => leadsTo(node, other));
    for (const a of net.tasks.filter((node) => leadsTo(node, one))) {
      for (const b of others) {
        // A mutex that lies on the way to both lets only one of them through.
        const isShut = [...tasksUnder(schema, a.task)].some(
          ({ mutex }) =>
            mutex !== undefined && !leadsTo(a, one, mutex) && !leadsTo(b, other, mutex),
        );
        const run = isShut ? undefined : findBothBusy(net, a, b, budget);
        if (run) return run;
      }
    }
  }
  return undefined;
}

function findBothBusy(
  net: NetAnalysis,
  a: TaskNode,
  b: TaskNode,
  budget: Budget,
): string[] | undefined {
  const outlives = (early: TaskNode, late: TaskNode): boolean =>
    early.task.each?.wait === false &&
    reachable(net.structure.flow.next(taskSlot(early.id)), net.structure.flow.next).has(
      taskSlot(late.id),
    );
  const hasParallelInstances = a === b && a.task.each?.sequential === false;
  const last = hasParallelInstances || outlives(a, b) ? b : outlives(b, a) ? a : undefined;
  const trail = last
    ? net.find(covering([taskSlot(last.id)]), budget)
    : net.findTogether(taskSlot(a.id), taskSlot(b.id), budget);
  return trail && net.runOf(trail);
}

/** A task and all that can run beneath it, without passing one that takes the `avoided` mutex. */
function tasksUnder(schema: Schema, top: Task, avoided?: string): Set<Task> {
  return tasksWithin(schema, top, ({ mutex }) => mutex === undefined || mutex !== avoided);
}

function tasksWithin(schema: Schema, top: Task, isOpen: (task: Task) => boolean): Set<Task> {
  return reachable(
    [top].filter(isOpen),
    (task) => subnetOf(schema, task)?.tasks.filter(isOpen) ?? [],
  );
}

/** A deadline that withdraws a task breaks any ring that it is part of. */
function waitsForEver({ deadline }: Task): boolean {
  return deadline?.keep ?? true;
}
