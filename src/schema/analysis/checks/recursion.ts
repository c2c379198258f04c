import { subnetOf } from '../../dataflow.js';
import type { TaskNode } from '../../graph.js';
import type { Net, Schema, Task } from '../../model.js';
import type { Problem } from '../../problem.js';
import type { Budget } from '../budget.js';
import { cycles } from '../digraph.js';
import type { NetAnalysis } from '../net-analysis.js';
import { netGame } from '../net-game.js';
import { StateSpace } from '../state-space.js';
import { StubbornSets } from '../stubborn.js';

/** Finds the nets that cannot finish without running themselves again. */
export function* checkRecursion(
  schema: Schema,
  nets: readonly NetAnalysis[],
  budget: Budget,
): Generator<Problem> {
  // A task with `each` runs nothing when its list is empty, which is a way out.
  const calledBy = (task: Task): Net | undefined =>
    task.each ? undefined : subnetOf(schema, task);
  const callees = (net: Net): Net[] => net.tasks.flatMap((task) => calledBy(task) ?? []);

  for (const group of cycles(schema.nets, callees)) {
    const endless = new Set(nets.filter(({ net }) => group.includes(net)));
    const endlessCalls = ({ tasks }: NetAnalysis): TaskNode[] =>
      tasks.filter((node) => [...endless].some(({ net }) => net === calledBy(node.task)));
    for (let known = 0; known !== endless.size;) {
      known = endless.size;
      for (const net of endless) {
        const calls = endlessCalls(net);
        if (calls.length === 0 || finishesWithout(net, calls, budget)) endless.delete(net);
      }
    }

    for (const net of endless) {
      const call = endlessCalls(net)[0] as TaskNode;
      const run = net.runTo(call, budget);
      yield {
        code: 'no-way-to-finish',
        message: `The net "${String(net.net.name)}" can never finish: every way through it leads to another run of it.`,
        fix: `Add a branch that ends without "${call.task.name}".`,
        path: net.pathOf(call, 'net'),
        ...(run && { run }),
      };
    }
  }
}

function finishesWithout(net: NetAnalysis, tasks: TaskNode[], budget: Budget): boolean {
  const game = netGame(net.structure, new Set(tasks.map(({ id }) => id)));
  const space = new StateSpace(new StubbornSets(game), net.structure, net.start);
  space.explore(budget);
  return space.canComplete;
}
