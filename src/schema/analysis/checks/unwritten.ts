import { fieldsNeededToStart, fieldsOf, subnetOf, writtenFields } from '../../dataflow.js';
import type { TaskNode } from '../../graph.js';
import type { Net, Schema, Task } from '../../model.js';
import { type Path, type Problem, taskPath } from '../../problem.js';
import type { Budget } from '../budget.js';
import { BitSet } from '../bit-set.js';
import { Multimap, reachable } from '../digraph.js';
import { inputSlots, milestoneSlots, outputSlots } from '../flow.js';
import { type Slot, taskSlot } from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';

/** A task's need for a field, and the slots whose tokens can bring it a write. */
interface Read {
  reader: Task;
  field: string;
  key: Path;
  sources: Slot[];
}

/** Finds the reads with no write anywhere in their past, and the results that nothing writes. */
export function* checkUnwritten(
  schema: Schema,
  net: NetAnalysis,
  budget: Budget,
): Generator<Problem> {
  const given = givenFields(schema, net.net);
  const mayCarry = carriedWrites(net);
  for (const node of net.tasks) {
    const { task } = node;
    for (const { reader, field, key, sources } of readsAt(net.net, node)) {
      if (given.has(field) || sources.some((slot) => mayCarry(slot, field))) continue;
      const when = reader === task ? 'before it' : `when it undoes "${task.name}"`;
      const supply =
        net.net.name === undefined ? '"input"' : 'the "reads" of the task that runs this net';
      const run = net.runTo(node, budget);
      yield {
        code: 'unwritten-field',
        message: `"${reader.name}" reads "${field}", which nothing can have written ${when}.`,
        fix: `Write it in an earlier task, or add it to ${supply}.`,
        path: taskPath(net.net, reader, ...key),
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

/** What a task, its deadline and its undo read, other than what the task itself provides. */
function readsAt({ undoTasks }: Net, node: TaskNode): Read[] {
  const { task } = node;
  const readsOf = (reader: Task, fields: string[], provided: (string | undefined)[]): Read[] =>
    [...new Set(fields)]
      .filter((field) => !provided.includes(field))
      .map((field) => ({ reader, field, key: ['reads', field], sources: [taskSlot(node.id)] }));
  // A deadline is set at the hand-off, before a milestone or a mutex has brought anything.
  const due = fieldsOf(task.deadline?.at).map((field): Read => ({
    reader: task,
    field,
    key: ['deadline', 'at'],
    sources: inputSlots(node),
  }));
  // Plain instances are undone one by one, and each ended before the task's `set` was written.
  const leftBehind =
    task.each && task.net === undefined ? [...task.writes, task.each.as] : writtenFields(task);
  const undo = undoTasks.find(({ name }) => name === task.undo);
  return [
    ...readsOf(task, [...task.reads, ...fieldsNeededToStart(task)], [task.each?.as]),
    ...due,
    ...(undo ? readsOf(undo, undo.reads, leftBehind) : []),
  ];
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

/**
 * Whether a token in a slot may have a write of a field in its past. Writes leave a task only by its
 * completion, and then go along flows, from a milestone to its watchers, and through mutexes.
 */
function carriedWrites(net: NetAnalysis): (slot: Slot, field: string) => boolean {
  const { flow, order } = net.structure;
  const fields = [...new Set(net.tasks.flatMap(({ task }) => writtenFields(task)))];
  const bits = new Map(fields.map((field, bit) => [field, bit]));
  const sources = new Multimap<Slot, Slot>();
  const carried = new Map(order.map((slot) => [slot, new BitSet(fields.length)]));
  const deliver = ({ task }: TaskNode, slot: Slot): void => {
    for (const field of writtenFields(task)) carried.get(slot)?.add(bits.get(field) as number);
  };
  for (const slot of order) for (const before of flow.previous(slot)) sources.add(slot, before);
  for (const node of net.tasks) {
    const slot = taskSlot(node.id);
    for (const output of outputSlots(node)) deliver(node, output);
    for (const milestone of milestoneSlots(node)) sources.add(slot, milestone);
    for (const holder of earlierHolders(net, node)) {
      sources.add(slot, taskSlot(holder.id));
      deliver(holder, slot);
    }
  }

  for (let grew = fields.length > 0; grew;) {
    grew = false;
    for (const [slot, own] of carried) {
      const earlier = sources.get(slot).flatMap((source) => carried.get(source) ?? []);
      for (const writes of earlier) grew = own.addAll(writes) || grew;
    }
  }
  return (slot, field) => {
    const bit = bits.get(field);
    return bit !== undefined && carried.get(slot)?.has(bit) === true;
  };
}

/** The tasks that may release this one's mutex before it starts, other than by leading to it. */
function earlierHolders({ tasks, structure }: NetAnalysis, { id, mutex }: TaskNode): TaskNode[] {
  if (mutex === undefined) return [];
  const own = taskSlot(id);
  const later = reachable([own], structure.flow.next);
  const mayComeFirst = (slot: Slot): boolean =>
    !later.has(slot) || structure.concurrency.has(own, slot);
  return tasks.filter((other) => other.mutex === mutex && mayComeFirst(taskSlot(other.id)));
}
