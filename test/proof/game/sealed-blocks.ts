/**
 * The one departure from YAWL. With other OR-joins read as XOR, the join of a sealed block inside a
 * loop would wait for a next round that an outer OR-join cannot begin without it. A matched join
 * waits only for its own split, so here such an outer join waits too.
 */
import type { Net, Task } from './net.js';

/** The inputs of other OR-joins that this join feeds, if it closes a sealed block. */
export function awaitedFrom(net: Net, join: Task): string[] {
  const split = net.tasks.find((task) => isSealed(net, task, join));
  if (!split) return [];
  return net.tasks.flatMap((outer) => {
    if (outer.join !== 'or' || outer === join) return [];
    return outer.inputs.filter((place) => tasksBefore(net, [place], outer, split).has(join));
  });
}

function isSealed(net: Net, split: Task, join: Task): boolean {
  const block = [...tasksBefore(net, join.inputs, split)];
  const places = [join, ...block].flatMap(({ inputs }) => inputs);
  const staysInside = ({ outputs }: Task) => outputs.every(({ place }) => places.includes(place));
  const isDisturbed = (task: Task) =>
    task.while !== undefined ||
    typeof task.join === 'number' ||
    net.tasks.some(({ withdraws }) => withdraws.includes(task.name));
  if (split === join || block.includes(join) || places.includes(net.start)) return false;
  return [split, ...block].every(staysInside) && !block.some(isDisturbed);
}

/** The tasks from which a token can get to these places without passing a barrier. */
function tasksBefore({ tasks }: Net, places: string[], ...barriers: Task[]): Set<Task> {
  const feeding = (targets: string[]) =>
    tasks.filter(
      (task) =>
        !barriers.includes(task) && task.outputs.some(({ place }) => targets.includes(place)),
    );
  const found = new Set(feeding(places));
  for (const { inputs } of found) for (const task of feeding(inputs)) found.add(task);
  return found;
}
