/** Single tasks of every kind. */
import type { TaskSource } from '../../../src/schema/normalize.js';
import { block } from './blocks.js';
import { emptyNet, isPlainWork, type Spot, union } from './draft.js';
import { CHOICE, CONTROLS, NOTES } from './fields.js';

type Kind = (spot: Spot) => TaskSource;

/** Adds a task of any kind, with the keys that its block needs. */
export function addTask(spot: Spot, keys: TaskSource = {}, kind = anyKind(spot)): string {
  const { draft, net } = spot;
  const name = draft.name('t');
  const task: TaskSource = { role: draft.random.pick(draft.roles), ...kind(spot) };
  const targets = draft.some(notesIn(spot.writable), 0.08);
  if (task.role && targets.length > 0) {
    const operands = union(task.reads, task.writes).filter((field) => field !== task.each?.as);
    const operand = () => draft.random.pick([...operands, targets[0], name.slice(1)]);
    task.reads = union(task.reads, targets.slice(0, 1));
    task.set = Object.fromEntries(targets.map((field) => [field, operand()]));
  }
  net.tasks[name] = {
    ...task,
    ...keys,
    reads: union(task.reads, keys.reads),
    writes: union(task.writes, keys.writes),
    set: (task.set ?? keys.set) && { ...task.set, ...keys.set },
  };
  if (keys.reads) net.tasks[name].role ??= draft.random.pick(draft.roles);

  return name;
}

/** Makes a task choose among targets, by its own output if it has one, or else by the case's. */
export function addGuards(
  spot: Spot,
  task: TaskSource,
  split: 'xor' | 'or',
  targets: string[],
): void {
  const { draft } = spot;
  const chooses = isPlainWork(task) && !spot.isCrowded;
  const field = chooses ? draft.field(CHOICE) : 'mode';
  if (chooses) task.writes = union(task.writes, [field]);
  else task.reads = union(task.reads, [field]);
  task.role ??= draft.random.pick(draft.roles);
  task.split = split;
  task.next = targets.map((to, index) => {
    const operator = split === 'or' ? draft.random.pick(['==', '!=', '!=']) : '==';
    return index === targets.length - 1 ? to : { to, when: `${field} ${operator} ${index}` };
  });
}

export const work: Kind = ({ draft, readable, writable }) => ({
  reads: draft.some(readable, 0.5),
  writes: draft.some(notesIn(writable), 0.4),
});

export const routing: Kind = ({ draft }) => ({
  work: false,
  ...(draft.random.chance(0.5) && { role: undefined }),
});

export const timer: Kind = ({ draft }) => ({ after: `PT${draft.random.between(1, 3)}S` });

export const instances: Kind = (spot) => withEach(work(spot), eachOf(spot));

const subnet: Kind = (spot) => {
  const { draft } = spot;
  const each = draft.random.chance(0.4) ? eachOf(spot) : undefined;
  const passed = draft.some(spot.readable, 0.7);
  const name = draft.name('n');
  const inside: Spot = {
    draft,
    net: (draft.nets[name] = emptyNet()),
    readable: union(passed, each && [each.as]),
    writable: [...NOTES, 'rounds'],
    isCrowded: false,
    isRepeated: spot.isRepeated || spot.isCrowded || !!each,

    size: draft.random.between(1, Math.min(5, spot.size + 1)),
  };
  inside.net.start = block(inside);
  const written = Object.values(inside.net.tasks).flatMap(({ writes = [] }) => writes);
  const writes = draft.some(
    notesIn(spot.writable).filter((field) => written.includes(field)),
    0.7,
  );
  const call = { net: name, reads: union(passed, CONTROLS), writes };
  if (draft.random.chance(0.15))
    recurse(inside, { ...call, reads: union(inside.readable, CONTROLS) });
  return each ? withEach(call, each) : call;
};

/** Lets a net begin by running itself, down to a fixed depth. */
function recurse(inside: Spot, call: TaskSource): void {
  const { draft, net } = inside;
  const again = addTask(inside, { next: net.start }, () =>
    !inside.isRepeated && draft.random.chance(0.4)
      ? withEach(call, { ...eachOf(inside), in: '[1, 2]' })
      : call,
  );
  const next = [{ to: again, when: 'depth < 2' }, net.start];
  net.start = addTask(
    inside,
    { reads: ['depth'], set: { depth: 'depth + 1' }, split: 'xor', next },
    routing,
  );
}

function eachOf({ draft, isCrowded, isRepeated }: Spot): NonNullable<TaskSource['each']> {
  const { random } = draft;
  return {
    // Lists within lists multiply, and the search with them.
    in: random.pick(
      isCrowded || isRepeated
        ? ['[1]', '[1, 2]', '[1, 2]']
        : ['items', 'items', '[1, 2]', '[1, 2, 3]'],
    ),
    as: draft.name('item'),
    ...draft.weighted([
      [2, {}],
      [2, { threshold: random.between(1, 2) }],
      [1, { wait: false }],
    ]),
    ...(random.chance(0.3) && { open: true }),
    ...(random.chance(0.25) && { sequential: true }),
  };
}

function withEach(task: TaskSource, each: NonNullable<TaskSource['each']>): TaskSource {
  return { ...task, each, writes: each.wait === false ? [] : task.writes };
}

function anyKind({ draft }: Spot): Kind {
  const subnets = Math.max(0, 3 - Object.keys(draft.nets).length);
  return draft.weighted([
    [16, work],
    [5, routing],
    [1, timer],
    [2, instances],
    [subnets, subnet],
  ]);
}

function notesIn(fields: string[]): string[] {
  return fields.filter((field) => !CONTROLS.includes(field));
}
