/** Well-structured pieces of a net. Each is built from its end, and returns its first task. */
import type { TaskSource } from '../../../src/schema/normalize.js';
import { addPlace, nodesOf, type Spot } from './draft.js';
import { addGuards, addTask, instances, timer, work } from './tasks.js';

type Block = (spot: Spot, next?: string) => string;

export const block: Block = (spot, next) => {
  if (spot.size <= 1) return addTask(spot, { next });
  if (spot.size <= 3) return sequence(spot, next);
  const pattern = spot.draft.weighted([
    [3, sequence],
    [3, parallel],
    [2, choice],
    [2, multiChoice],
    [2, loop],
    [3, deferredChoice],
    [2, milestone],
    [2, interleaving],
    [4, cancellation],
    [3, earlyEnd],
    [1, multiMerge],
  ]);
  return pattern(spot, next);
};

const sequence: Block = (spot, next) => {
  const size = spot.draft.random.between(1, spot.size - 1);
  return block({ ...spot, size }, block({ ...spot, size: spot.size - size }, next));
};

const parallel: Block = (spot, next) => {
  const { random } = spot.draft;
  const spots = sideBySide(spot, random.between(2, 3));
  const join = random.pick<TaskSource['join']>(['and', 'and', 'or', 1, spots.length - 1]);
  const end = addTask(spot, { join, next });
  const known = nodesOf(spot);
  const branches = spots.map((branch) => block(branch, end));
  if (typeof join === 'number' && random.chance(0.4))
    spot.net.tasks[end].cancels = nodesOf(spot).filter((name) => !known.includes(name));
  return addTask(spot, { next: branches });
};

const choice: Block = (spot, next) => {
  const branch = { ...spot, size: Math.floor((spot.size - 1) / 2) };
  const end = next ?? addPlace(spot, []);
  return addSplit(spot, 'xor', [block(branch, end), block(branch, end)]);
};

const multiChoice: Block = (spot, next) => {
  const end = addTask(spot, { join: 'or', next });
  return addSplit(
    spot,
    'or',
    sideBySide(spot, 3).map((branch) => block(branch, end)),
  );
};

const loop: Block = (spot, next = addPlace(spot, [])) => {
  const { draft, net } = spot;
  if (spot.isCrowded) return sequence(spot, next);
  const isCounted = spot.writable.includes('rounds') && draft.random.chance(0.4);
  const last = isCounted
    ? addTask(spot, { reads: ['rounds'], set: { rounds: 'rounds + 1' } })
    : addTask(spot, {}, work);
  const first = block({ ...spot, size: spot.size - 1 }, last);
  if (!isCounted) addGuards(spot, net.tasks[last], 'xor', [first, next]);
  else
    Object.assign(net.tasks[last], {
      split: 'xor',
      next: [{ to: first, when: 'rounds < 2' }, next],
    });
  return first;
};

const deferredChoice: Block = (spot, next) => {
  const rivals = [addTask(spot, { next }), block({ ...spot, size: spot.size - 3 }, next)];
  if (spot.draft.random.chance(0.5)) rivals.push(addTask(spot, { next }, timer));
  return addTask(spot, { next: addPlace(spot, rivals) });
};

const milestone: Block = (spot, next) => {
  const [main, side] = sideBySide(spot, 2);
  const end = addTask(spot, { join: 'and', next });
  const isLasting = spot.draft.random.chance(0.3);
  const stage = addPlace(spot, isLasting ? [] : [block(main, end)]);
  const reaching = addTask(main, { next: isLasting ? [stage, end] : stage });
  const after = addPlace(spot, [end]);
  const options = [addTask(side, { while: stage, next: after })];
  if (!isLasting) options.push(addTask(side, { next: after }));
  return addTask(spot, { next: [reaching, addPlace(spot, options)] });
};

const interleaving: Block = (spot, next) => {
  const { draft } = spot;
  const mutex = draft.random.pick(['lock', draft.name('lock')]);
  const end = addTask(spot, { join: 'and', next });
  const length = draft.random.between(2, 3);
  return addTask(spot, { next: Array.from({ length }, () => addTask(spot, { mutex, next: end })) });
};

/** One branch cancels the other, or each the other. What is left of them may meet at a join. */
const cancellation: Block = (spot, next) => {
  const { draft, net } = spot;
  const [first, second] = sideBySide(spot, 2);
  const join = draft.random.pick<TaskSource['join']>([undefined, undefined, 1, 'or']);
  const end = join === undefined ? undefined : addTask(spot, { join, next });
  const known = nodesOf(spot);
  const last = addTask(first, { next: end }, draft.random.chance(0.25) ? instances : undefined);
  const victim = first.size > 1 || draft.random.chance(0.5) ? block(first, last) : last;
  const cancels = nodesOf(spot).filter((name) => !known.includes(name));
  const canceller = addTask(second, { cancels, next: end ?? next });
  if (draft.random.chance(0.3))
    Object.assign(net.tasks[last], { cancels: [canceller], next: end ?? next });
  return addTask(spot, { next: [victim, canceller] });
};

const earlyEnd: Block = (spot, next) => {
  const { random } = spot.draft;
  const [main, ...sides] = sideBySide(spot, random.between(2, 3));
  const enders = sides.map((side) => {
    const cancels = random.pick(['net', 'net', 'case'] as const);
    return addTask(
      random.chance(0.5) ? quiet(side) : side,
      { cancels },
      random.chance(0.8) ? work : undefined,
    );
  });
  return addTask(spot, { next: [block({ ...main, size: spot.size - 2 }, next), ...enders] });
};

/** Two tokens run through one block, which ends there. */
const multiMerge: Block = (spot, next) => {
  if (spot.isCrowded) return sequence(spot, next);
  const twice = block({ ...quiet(spot), isCrowded: true, size: Math.min(5, spot.size - 2) });
  const merge = addTask(quiet(spot), { join: 'xor', next: twice });
  const feeders = sideBySide(spot, 2).map((branch) => addTask(branch, { next: merge }));
  return addTask(spot, { next: next ? [...feeders, next] : feeders });
};

function addSplit(spot: Spot, split: 'xor' | 'or', targets: string[]): string {
  const name = addTask(spot);
  addGuards(spot, spot.net.tasks[name], split, targets);
  return name;
}

/** Shares the size and the writable fields out among parallel branches. */
function sideBySide(spot: Spot, count: number): Spot[] {
  const owners = spot.writable.map(() => spot.draft.random.between(0, count - 1));
  return Array.from({ length: count }, (_, branch) => ({
    ...spot,
    size: Math.ceil((spot.size - 2) / count),
    writable: spot.writable.filter((_, index) => owners[index] === branch),
  }));
}

function quiet(spot: Spot): Spot {
  return { ...spot, writable: [] };
}
