import type { Graph, Transition } from '../graph.js';
import { BitSet } from './bit-set.js';
import type { Block } from './blocks.js';
import { sureFeeders } from './feeders.js';
import {
  allDetourSlots,
  cancelledSlots,
  endings,
  type Flow,
  inputSlots,
  isPartial,
  outputSlots,
  reminderSlots,
} from './flow.js';
import { type Slot, taskSlot } from './marking.js';
import { activationSlots } from './reminders.js';

/**
 * Which places and tasks may hold tokens at the same time; a slot is paired with itself if it may
 * hold two. This is Kovalyov and Esparza's fixpoint, extended to cancellation, detours, and OR-
 * and N-of-M joins. It never misses a pair, as long as no OR-join's block is entered twice at once.
 * It lets every reminder repeat, so that the plans of OR-joins hold for those that do.
 */
export class Concurrency {
  readonly #size: number;
  readonly #rows: (BitSet | undefined)[] = [];
  readonly #feeders = new Map<Transition, Map<Slot, BitSet>>();

  /** @param tasks The tasks that a token can reach, best in flow order. */
  constructor(
    graph: Graph,
    private readonly flow: Flow,
    private readonly blocks: ReadonlyMap<number, Block>,
    tasks: readonly Transition[],
  ) {
    this.#size = 2 * Math.max(graph.tasks.length, graph.places.length);
    for (const outcome of tasks.flatMap(endings)) {
      for (const a of outcome) for (const b of outcome) if (a !== b) this.#row(a).add(b);
    }
    for (const task of tasks) {
      const places = reminderSlots(task);
      for (const place of places) {
        this.#pair(place, new BitSet(this.#size, [...places, ...activationSlots(task)]));
      }
    }
    for (let grew = this.#rows.length > 0; grew;) {
      grew = false;
      for (const task of tasks) grew = this.#carryThrough(task) || grew;
    }
  }

  has(a: Slot, b: Slot): boolean {
    return this.#rows[a]?.has(b) ?? false;
  }

  partnersOf(slot: Slot): Slot[] {
    return this.#row(slot).members();
  }

  /** The sure feeders of each input of an OR-join, counting on the blocks that do not hold it. */
  feedersOf(join: Transition): ReadonlyMap<Slot, BitSet> {
    let feeders = this.#feeders.get(join);
    if (!feeders) {
      const isAssured = ({ id }: Transition): boolean =>
        this.blocks.get(id)?.interior.has(taskSlot(join.id)) === false;
      const found = [...sureFeeders(this.flow, join, isAssured)];
      feeders = new Map(found.map(([input, slots]) => [input, new BitSet(this.#size, slots)]));
      this.#feeders.set(join, feeders);
    }
    return feeders;
  }

  /** What stands beside a task's start stands beside the task, and then beside its outputs. */
  #carryThrough(task: Transition): boolean {
    const slot = taskSlot(task.id);
    let grew = this.#pair(slot, this.#besideStart(task));
    for (const place of allDetourSlots(task)) {
      grew = this.#pair(place, this.#row(slot)) || grew;
    }
    const survivors = this.#row(slot).copy();
    for (const cancelled of cancelledSlots(task)) survivors.delete(cancelled);
    for (const output of outputSlots(task)) grew = this.#pair(output, survivors) || grew;
    return grew;
  }

  #besideStart(task: Transition): BitSet {
    const rows = inputSlots(task).map((input) => this.#row(input));
    const block = this.blocks.get(task.id);
    const beside = new BitSet(this.#size);
    if (block && isPartial(task)) {
      // It fires once for each run of its split, and leaves stragglers behind.
      for (const slot of block.interior) beside.add(slot);
      beside.addAll(this.#row(taskSlot(block.split.id)));
      return beside;
    }

    for (const row of rows) beside.addAll(row);
    if (task.join === 'and' || task.join === task.inputs.length) {
      for (const row of rows) beside.keepOnly(row);
    } else if (task.join === 'or' && block) {
      for (const slot of block.interior) beside.delete(slot);
    } else if (task.join === 'or') {
      // A token that is sure to feed an input holds the join back, unless that input is marked.
      for (const [input, feeders] of this.feedersOf(task)) {
        beside.deleteAll(feeders.copy().deleteAll(this.#row(input)));
      }
    }
    return beside;
  }

  #pair(slot: Slot, partners: BitSet): boolean {
    return this.#row(slot).addAll(partners, (partner) => this.#row(partner).add(slot));
  }

  #row(slot: Slot): BitSet {
    return (this.#rows[slot] ??= new BitSet(this.#size));
  }
}
