import { fieldsNeededToStart, subnetOf, writtenFields } from '../../dataflow.js';
import type { TaskNode } from '../../graph.js';
import type { Net, Schema, Task } from '../../model.js';
import type { Problem } from '../../problem.js';
import type { Budget } from '../budget.js';
import { BitSet } from '../bit-set.js';
import { Multimap, reachable } from '../digraph.js';
import { milestoneSlots } from '../flow.js';
import { type Slot, taskSlot } from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';

/** Finds the reads with no write anywhere in their past, and the results that nothing writes. */
export function* checkUnwritten(
  schema: Schema,
  net: NetAnalysis,
  budget: Budget,
): Generator<Problem> {
  const given = givenFields(schema, net.net);
  const mayPrecede = writesBefore(net);
  for (const node of net.tasks) {
    const { task } = node;
    for (const field of new Set([...task.reads, ...fieldsNeededToStart(task)])) {
      if (field === task.each?.as || given.has(field) || mayPrecede(field, node)) continue;
      const supply =
        net.net.name === undefined ? '"input"' : 'the "reads" of the task that runs this net';
      const run = net.runTo(node, budget);
      yield {
        code: 'unwritten-field',
        message: `"${task.name}" reads "${field}", which nothing can have written before it.`,
        fix: `Write it in an earlier task, or add it to ${supply}.`,
        path: net.pathOf(node, 'reads', field),
        ...(run && { run }),
      };
    }
    for (const field of task.writes.filter((name) => !returns(schema, task, name))) {
      yield {
        code: 'unwritten-field',
        message: `"${task.name}" returns "${field}", which nothing in the net "${String(task.net)}" writes.`,
        fix: 'Write it in that net, or remove it from "writes".',
        path: net.pathOf(node, 'writes', field),
      };
    }
  }

  const written = new Set([...given, ...net.net.tasks.flatMap(writtenFields)]);
  for (const field of net.net.name === undefined ? schema.output : []) {
    if (written.has(field)) continue;
    yield {
      code: 'unwritten-field',
      message: `The output "${field}" is never written.`,
      fix: 'Write it in a task, or remove it from "output". A subnet returns only its caller\'s "writes".',
      path: ['output', field],
    };
  }
}

/** The fields with which some run of the net starts. */
function givenFields(schema: Schema, net: Net): Set<string> {
  if (net.name === undefined) return new Set(schema.input);
  const callers = schema.nets.flatMap(({ tasks }) => tasks.filter((task) => task.net === net.name));
  return new Set(callers.flatMap(passedFields));
}

function passedFields({ reads, each }: Task): string[] {
  return each ? [...reads, each.as] : reads;
}

/** Whether a task that declares a write has a source for it. A recursive call is not its own. */
function returns(schema: Schema, caller: Task, field: string): boolean {
  const sets = (task: Task): boolean => task.set.some((assignment) => assignment.field === field);
  const innerWriters = (task: Task): Task[] =>
    subnetOf(schema, task)?.tasks.filter((inner) => writtenFields(inner).includes(field)) ?? [];
  return [...reachable([caller], innerWriters)].some(
    (task) => task.net === undefined || sets(task) || passedFields(task).includes(field),
  );
}

/** Carries each write along flows, from a milestone to its watchers, and through mutexes. */
function writesBefore(net: NetAnalysis): (field: string, reader: TaskNode) => boolean {
  const { flow, order } = net.structure;
  const fields = [...new Set(net.tasks.flatMap(({ task }) => writtenFields(task)))];
  const bits = new Map(fields.map((field, bit) => [field, bit]));
  const sources = new Multimap<Slot, Slot>();
  const carried = new Map(order.map((slot) => [slot, new BitSet(fields.length)]));
  for (const slot of order) for (const before of flow.previous(slot)) sources.add(slot, before);
  for (const node of net.tasks) {
    const slot = taskSlot(node.id);
    for (const source of [...milestoneSlots(node), ...earlierHolders(net, node)])
      sources.add(slot, source);
    for (const field of writtenFields(node.task)) carried.get(slot)?.add(bits.get(field) as number);
  }

  const carriedTo = (slot: Slot): BitSet[] =>
    sources.get(slot).flatMap((source) => carried.get(source) ?? []);
  for (let grew = fields.length > 0; grew;) {
    grew = false;
    for (const [slot, own] of carried) {
      for (const earlier of carriedTo(slot)) grew = own.addAll(earlier) || grew;
    }
  }
  return (field, { id }) => {
    const bit = bits.get(field);
    return bit !== undefined && carriedTo(taskSlot(id)).some((earlier) => earlier.has(bit));
  };
}

/** The tasks that may release this one's mutex before it starts, other than by leading to it. */
function earlierHolders({ tasks, structure }: NetAnalysis, { id, mutex }: TaskNode): Slot[] {
  if (mutex === undefined) return [];
  const own = taskSlot(id);
  const later = reachable([own], structure.flow.next);
  return tasks
    .filter((other) => other.mutex === mutex)
    .map((other) => taskSlot(other.id))
    .filter((slot) => !later.has(slot) || structure.concurrency.has(own, slot));
}
