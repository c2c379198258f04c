/** The task agents' half of a partition. */
import * as wire from '#proto';
import {
  fieldsNeededToStart,
  fieldsUsedOnCompletion,
  historyUsedBy,
} from '../../schema/dataflow.js';
import { groupBy } from '../grouping.js';
import { producersOf, type Site, trimmedBy, undoneBy, type UndoSite } from '../layout.js';
import { countedBy, type Cut } from './context.js';

export function cutTask(cut: Cut, site: Site): wire.Task {
  const { placement, numbers } = cut;
  const { task, node, net } = site;
  const publish = (field: string): wire.Publication => cut.publication(site, field);
  return {
    id: numbers.task(site),
    name: task.name,
    net: numbers.net(net),
    role: placement.roleOf(site),
    manager: placement.managerOf(site),
    contested: placement.contested.has(site),
    replayable: isReplayable(cut, site),
    work: task.work,
    afterMs: task.afterMs ?? null,
    reads: task.work ? numbers.fields(task.reads) : [],
    needs: numbers.fields(fieldsNeededToStart(task)),
    consults: numbers.fields(fieldsUsedOnCompletion(task)),
    writes: task.writes.map(publish),
    sets: task.set.map(({ field, expression }) => ({ target: publish(field), expression })),
    split: task.split,
    branches: task.next.map(({ to, when }) => ({ target: to, guard: when ?? null })),
    ends: node.ends ?? null,
    instance: net.implicit,
    call: cutCall(cut, site),
    errors: task.errors.map(({ code, next }) => ({ code, targets: next })),
    undo: cutUndoRule(cut, site),
    final: task.final,
    undoes: cutUnwinding(cut, site),
    compensates: [],
    cyclic: cut.cyclic.has(site),
    counted: cut.counted.has(site),
    counts: countedBy(site).map((other) => ({ name: other.task.name, task: numbers.task(other) })),
    earlier: numbers.fields(historyUsedBy(task).earlier),
  };
}

/** An undo task has no manager: the work that it takes back sends for it. */
export function cutUndoTasks(cut: Cut, role: string): wire.Task[] {
  const undone = cut.layout.sites.filter(({ undo }) => undo?.task.role === role);
  return [...groupBy(undone, ({ undo }) => undo?.task).values()].map((sites) => {
    const undo = sites[0]?.undo as UndoSite;
    const reads = cut.numbers.fields(undo.task.reads);
    return new wire.Task({
      ...{ id: cut.numbers.task(undo), name: undo.task.name, net: 0, role, manager: role },
      ...{ work: true, reads, needs: reads, compensates: cut.rolesOf(sites) },
    } as wire.Task);
  });
}

export function cutUnwinding(cut: Cut, site: Site): wire.Unwinding | null {
  if (site.task.undoes.length === 0) return null;
  const named = undoneBy(site);
  return {
    tasks: named.map((other) => cut.numbers.task(other)),
    roles: [...new Set([...cut.rolesOf(named), ...cut.finalRoles])],
  };
}

function cutCall(cut: Cut, site: Site): wire.Call | null {
  const { task, subnet } = site;
  if (!subnet) return null;
  const call = { net: cut.numbers.net(subnet), passes: cut.numbers.fields(task.reads), each: null };
  if (!task.each) return call;
  const { in: list, as, threshold = null, wait, open, sequential } = task.each;
  const [item, undoers] = [cut.publication(site, as), cut.rolesOf(trimmedBy(site))];
  return { ...call, each: { list, item, threshold, wait, open, sequential, undoers } };
}

function cutUndoRule(cut: Cut, site: Site): wire.UndoRule | null {
  const { undo } = site;
  if (undo?.task.role === undefined) return null;
  const { role, reads } = undo.task;
  const askers = [...(cut.askers.get(site) ?? [])];
  return { task: cut.numbers.task(undo), role, reads: cut.numbers.fields(reads), askers };
}

/** Where tokens from several senders meet in one place, their order decides the pairing. */
function isReplayable({ placement }: Cut, site: Site): boolean {
  const { net, node, task } = site;
  const fromOneSender = (place: number): boolean => producersOf(net, place).length <= 1;
  const takesAll = node.join === 'and' || placement.matched.has(site);
  return (
    task.undo === undefined &&
    placement.regionOf(site).reasons.length === 0 &&
    (node.join === 'xor' || (takesAll && node.inputs.every(fromOneSender)))
  );
}
