import { writtenFields } from '../../dataflow.js';
import type { TaskNode } from '../../graph.js';
import type { Problem } from '../../problem.js';
import type { Budget } from '../budget.js';
import { Multimap } from '../digraph.js';
import { taskSlot } from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';

/** Finds, for each field, two writers that can be busy at once and then both complete. */
export function* checkParallelWrites(net: NetAnalysis, budget: Budget): Generator<Problem> {
  const writers = new Multimap<string, TaskNode>();
  for (const node of net.tasks) {
    for (const field of writtenFields(node.task)) writers.add(field, node);
  }
  for (const [field, nodes] of writers.entries()) {
    for (const [first, second] of suspectPairs(net, nodes)) {
      const trail = net.findTogether(taskSlot(first.id), taskSlot(second.id), budget);
      if (!trail) continue;
      const [one, other] = [first.task.name, second.task.name];
      const who = first === second ? `Two runs of "${one}"` : `"${one}" and "${other}"`;
      yield {
        code: 'parallel-writes',
        message: `${who} can write "${field}" in parallel.`,
        fix:
          first === second
            ? 'Give it a "mutex", or join the branches before it.'
            : 'Give each a field of its own, put one after the other, or give both the same "mutex".',
        path: net.pathOf(second, second.task.writes.includes(field) ? 'writes' : 'set', field),
        run: net.runOf(trail),
      };
      break;
    }
  }
}

function* suspectPairs(
  { structure }: NetAnalysis,
  writers: readonly TaskNode[],
): Generator<[TaskNode, TaskNode]> {
  for (const [index, second] of writers.entries()) {
    const slot = taskSlot(second.id);
    for (const first of writers.slice(0, index + 1)) {
      if (!structure.concurrency.has(slot, taskSlot(first.id))) continue;
      const takeTurns = first.mutex !== undefined && first.mutex === second.mutex;
      if (!takeTurns && !(stops(first, second) && stops(second, first))) yield [first, second];
    }
  }
}

function stops(winner: TaskNode, loser: TaskNode): boolean {
  return winner.ends !== undefined || winner.withdraws.includes(loser.id);
}
