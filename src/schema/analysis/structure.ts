import type { Graph } from '../graph.js';
import { type Block, findBlocks } from './blocks.js';
import { Concurrency } from './concurrency.js';
import { flowOrder } from './digraph.js';
import { Flow } from './flow.js';
import { placeSlot, type Slot, taskSlot } from './marking.js';

/** What can be known of a net without running it. */
export interface Structure {
  graph: Graph;
  flow: Flow;
  /** The places and tasks to which a path leads from the start, in flow order. */
  order: Slot[];
  /** By the id of their join. That of an OR-join has one activation at a time. */
  blocks: Map<number, Block>;
  concurrency: Concurrency;
}

export function analyzeStructure(graph: Graph): Structure {
  const flow = new Flow(graph.tasks);
  const order = flowOrder([placeSlot(graph.start)], flow.next);
  const tasks = order.flatMap((slot) => flow.taskAt(slot) ?? []);

  // Blocks and concurrency rest on each other. Assuming a block is safe, because the first time
  // that it is entered twice still shows; it is then given up, and the rest is worked out anew.
  const refused = new Set<number>();
  for (;;) {
    const blocks = findBlocks(graph, flow, refused);
    const concurrency = new Concurrency(graph, flow, blocks, tasks);
    const reentered = [...blocks.values()].filter(
      ({ split, join, interior }) =>
        join.join === 'or' &&
        [...interior].some((slot) => concurrency.has(taskSlot(split.id), slot)),
    );
    if (reentered.length === 0) return { graph, flow, order, blocks, concurrency };
    for (const { join } of reentered) refused.add(join.id);
  }
}
