import type { Graph, Transition } from '../graph.js';
import { dominators, reachable } from './digraph.js';
import {
  allDetourSlots,
  cancelledSlots,
  type Flow,
  endings,
  forks,
  forksByDetour,
  inputSlots,
  interferingSlots,
  isPartial,
  outputSlots,
  reminderSlots,
  synchronizes,
} from './flow.js';
import { isTask, placeSlot, type Slot, taskSlot } from './marking.js';

/**
 * A split and a join with sealed branches between them: for each token that the split emits,
 * exactly one can reach the join, and nothing else enters, leaves or is cancelled. The split's own
 * detours stay outside, since nothing tells the join to expect their tokens.
 */
export interface Block {
  split: Transition;
  join: Transition;
  /** Every place and task strictly between the two. */
  interior: Set<Slot>;
}

/** The blocks of a net by the id of their join, leaving out the `refused` joins. */
export function findBlocks(
  graph: Graph,
  flow: Flow,
  refused: ReadonlySet<number>,
): Map<number, Block> {
  const cancelled = new Set(graph.tasks.flatMap(cancelledSlots));
  const interfering = interferingSlots(graph.tasks);
  const blocks = new Map<number, Block>();
  // A block that holds an N-of-M join may still hold stragglers after its own join has fired.
  const [innerSplits, innerJoins] = [new Set<Transition>(), new Set<Transition>()];

  const passesOneToken = (slot: Slot): boolean => {
    if (interfering.has(slot)) return false;
    const task = flow.taskAt(slot);
    if (!task) return true;
    return (
      endings(task).every((places) => places.length > 0) &&
      !forksByDetour(task) &&
      (!forks(task) || innerSplits.has(task)) &&
      (!synchronizes(task) || innerJoins.has(task))
    );
  };

  for (const { split, join } of innermostFirst(graph, flow)) {
    // What stands beside an N-of-M join is read off its split, which these would make unreliable.
    const isObscured = cancelled.has(taskSlot(split.id)) || reminderSlots(join).length > 0;
    if (refused.has(join.id) || (isPartial(join) && isObscured)) continue;
    const interior = sealedInterior(flow, split, join, passesOneToken);
    if (!interior || !branchesFit(flow, { split, join, interior })) continue;
    blocks.set(join.id, { split, join, interior });
    if (isPartial(join)) continue;
    innerSplits.add(split);
    innerJoins.add(join);
  }
  return blocks;
}

/** Pairs each join with the only split that could open its block: the last task that it must pass. */
function innermostFirst(graph: Graph, flow: Flow): { split: Transition; join: Transition }[] {
  const parents = dominators(placeSlot(graph.start), flow.next);
  const pairs = [...parents].flatMap(([slot, parent]) => {
    const join = flow.taskAt(slot);
    if (!join || join.join === 'xor') return [];
    let above: Slot | undefined = parent;
    while (above !== undefined && !isTask(above)) above = parents.get(above);
    const split = above === undefined ? undefined : flow.taskAt(above);
    return split ? [{ split, join }] : [];
  });
  const ranks = new Map([...parents.keys()].map((slot, rank) => [flow.taskAt(slot), rank]));
  return pairs.sort((a, b) => (ranks.get(b.split) as number) - (ranks.get(a.split) as number));
}

function sealedInterior(
  flow: Flow,
  split: Transition,
  join: Transition,
  passesOneToken: (slot: Slot) => boolean,
): Set<Slot> | undefined {
  const [entry, exit] = [taskSlot(split.id), taskSlot(join.id)];
  const interior = new Set(inputSlots(join));
  if ([...interior].some((input) => flow.next(input).length > 1)) return undefined;
  for (const slot of interior) {
    if (slot === exit || !passesOneToken(slot)) return undefined;
    for (const before of flow.previous(slot)) if (before !== entry) interior.add(before);
  }
  if (allDetourSlots(split).some((slot) => interior.has(slot))) return undefined;
  const reached = [...outputSlots(split), ...[...interior].flatMap(flow.next)];
  return reached.every((slot) => slot === exit || interior.has(slot)) ? interior : undefined;
}

/** Parallel branches must keep apart, and a join that counts its flows needs a branch for each. */
function branchesFit(flow: Flow, { split, join, interior }: Block): boolean {
  if (!forks(split)) return join.join === 'or' || !synchronizes(join);
  const inside = (slot: Slot): Slot[] => flow.next(slot).filter((after) => interior.has(after));
  const branches = outputSlots(split).map((first) => reachable([first], inside));
  const slots = branches.flatMap((branch) => [...branch]);
  if (new Set(slots).size < slots.length) return false;
  return join.join === 'or' || (split.split === 'and' && branches.length === join.inputs.length);
}
