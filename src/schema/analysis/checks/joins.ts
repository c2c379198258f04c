import { at, type TaskNode, type Transition } from '../../graph.js';
import type { Problem } from '../../problem.js';
import type { Budget } from '../budget.js';
import { dominators, reachable } from '../digraph.js';
import { endings, type Flow, inputSlots, reminderSlots, synchronizes } from '../flow.js';
import { placeSlot, type Slot, taskSlot } from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';
import { covering, extend, type Goal, type Trail } from '../search.js';
import type { Step } from '../steps.js';

/** Finds the tasks without a stated `join` at which parallel branches can meet. */
export function* checkUnstatedJoins(net: NetAnalysis, budget: Budget): Generator<Problem> {
  for (const node of net.tasks) {
    const trail = node.task.join === undefined && findMeeting(net, node, budget);
    if (!trail) continue;
    yield {
      code: 'unstated-join',
      message: `Parallel branches can meet at "${node.task.name}", which would run once for each.`,
      fix: 'Add "join: and" or "join: or" to wait for them, or "join: xor" if that is what you want.',
      path: net.pathOf(node),
      run: net.runOf(trail),
    };
  }
}

function findMeeting(net: NetAnalysis, node: TaskNode, budget: Budget): Trail | undefined {
  const { flow, concurrency } = net.structure;
  const inputs = inputSlots(node);
  const meetings = [
    ...inputs.map((place) => ({ where: place, pairs: [[place, place] as const] })),
    {
      where: taskSlot(node.id),
      pairs: inputs.flatMap((a, index) => inputs.slice(0, index).map((b) => [b, a] as const)),
    },
  ];
  for (const { where, pairs } of meetings) {
    const suspects = pairs.filter(([a, b]) => concurrency.has(a, b));
    if (suspects.length === 0 || !isFirstMeeting(flow, where, budget)) continue;
    for (const [a, b] of suspects) {
      const trail = net.findTogether(a, b, budget);
      if (trail) return trail;
    }
  }
  return undefined;
}

/** Whether some fork has two paths to `target` that share nothing, and so have not met before. */
function isFirstMeeting(flow: Flow, target: Slot, budget: Budget): boolean {
  const tasksAt = (slots: readonly Slot[]): Transition[] =>
    slots.flatMap((slot) => flow.taskAt(slot) ?? []);
  // A reminder and the end of the same work may share one flow.
  const marksTwice = (task: Transition): boolean =>
    reminderSlots(task).includes(target) && endings(task).flat().includes(target);
  if (tasksAt(flow.previous(target)).some(marksTwice)) return true;
  if (flow.previous(target).length < 2) return false;
  // The arrival is a node of its own, because the target may itself be the fork.
  const arrival = -1;
  const lastShared = dominators(arrival, (slot) =>
    slot === target ? [] : flow.previous(slot === arrival ? target : slot),
  );
  budget.spend(4 * lastShared.size);
  const leadsThere = (slot: Slot): boolean => slot === target || lastShared.has(slot);
  const forksThere = (slot: Slot): boolean => {
    const task = flow.taskAt(slot);
    // A token stays in its place for a rival to take, while the reminder that it caused goes on.
    if (!task) return tasksAt(flow.next(slot)).flatMap(reminderSlots).some(leadsThere);
    return endings(task).some(
      (places) => new Set([...places, ...reminderSlots(task)].filter(leadsThere)).size > 1,
    );
  };
  return [...lastShared].some(([slot, shared]) => shared === arrival && forksThere(slot));
}

/**
 * Finds the OR-joins that do not wait for a task because it will cancel the tokens that they hold,
 * and so fire once on those tokens and again on its own.
 */
export function* checkCancelledOrJoins(net: NetAnalysis, budget: Budget): Generator<Problem> {
  const cancellers = net.tasks.filter(({ clears }) => clears.length > 0);
  for (const join of net.tasks.filter((node) => node.join === 'or' && synchronizes(node))) {
    for (const feeder of cancellers) {
      const trail = findDoubleFiring(net, join, feeder, budget);
      if (!trail) continue;
      const [joinName, feederName] = [join.task.name, feeder.task.name];
      yield {
        code: 'or-join-fires-twice',
        message: `"${joinName}" can fire twice: it does not wait for "${feederName}", which cancels its other input and then feeds it.`,
        fix: `Use "join: 1" on "${joinName}", or do not cancel the tokens that wait there.`,
        path: net.pathOf(feeder, 'cancels'),
        run: net.runOf(trail),
      };
    }
  }
}

function findDoubleFiring(
  net: NetAnalysis,
  join: TaskNode,
  feeder: TaskNode,
  budget: Budget,
): Trail | undefined {
  const { structure, sets } = net;
  const [joinSlot, feederSlot] = [taskSlot(join.id), taskSlot(feeder.id)];
  const cleared = join.inputs
    .filter((place) => feeder.clears.includes(place))
    .map(placeSlot)
    .filter((input) => structure.concurrency.has(input, feederSlot));
  if (cleared.length === 0 || feeder === join) return undefined;
  const fed = reachable([feederSlot], (slot) =>
    slot === joinSlot ? [] : structure.flow.next(slot),
  );
  const start = sets.game.steps.find(({ task }) => task.id === join.id) as Step;
  const startsWith = (slots: Slot[]): Goal => {
    const marked = covering(slots);
    return {
      keep: slots,
      obstacle: (trail, allowance) =>
        marked.obstacle(trail, allowance) ?? sets.game.obstacle(start, trail.marking, allowance),
    };
  };
  const fire = (trail: Trail): Trail =>
    extend(trail, at([...sets.game.moves(start, trail.marking, budget)], 0));

  for (const input of cleared) {
    const once = net.find(startsWith([input, feederSlot]), budget);
    if (!once) continue;
    for (const other of inputSlots(join).filter((slot) => slot !== input && fed.has(slot))) {
      const twice = net.find(startsWith([other]), budget, fire(once));
      if (twice) return fire(twice);
    }
  }
  return undefined;
}
