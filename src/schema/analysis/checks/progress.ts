import { at, type Transition } from '../../graph.js';
import type { Schema } from '../../model.js';
import type { Problem } from '../../problem.js';
import type { Budget } from '../budget.js';
import { Multimap, reachable } from '../digraph.js';
import { inputSlots, milestoneSlots } from '../flow.js';
import type { Move } from '../game.js';
import { holds, isTask, type Marking, markingOf, type Slot, taskSlot } from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';
import { covering, movesOf } from '../search.js';
import { findEpilogue } from '../side-branches.js';
import { type State, StateSpace } from '../state-space.js';
import { debtSlots } from '../steps.js';
import { instantCycles, instantSteps } from './instant-cycles.js';
import { listed } from './wording.js';

/** Finds where a net gets stuck, loops for ever or never arrives, from one walk of its states. */
export function* checkProgress(
  schema: Schema,
  net: NetAnalysis,
  budget: Budget,
): Generator<Problem> {
  const instant = instantSteps(schema, net);
  const space = new StateSpace(net.sets, net.structure, net.start, {
    urgent: instant,
    eager: net.asides.slots,
    shortcut: instant.size === 0 ? shortcutToEnd(net) : undefined,
    onDeadlock: () => budget.windDown(),
  });
  const stuck = new Set<number>();
  try {
    space.explore(budget);
  } finally {
    // A deadlock is certain even if the walk was cut short.
    yield* deadlocks(net, space, stuck);
  }
  yield* endlessLoops(net, space);
  yield* instantCycles(net, space, instant);
  yield* deadTasks(net, liveTasks(net, space, budget), stuck);
}

/**
 * Once a detour has made the end of the net certain, the other tokens no longer matter. Keeping
 * them would make a state for every set of parallel branches that have given up.
 */
function shortcutToEnd({ structure, asides }: NetAnalysis): (move: Move) => Marking | undefined {
  const epilogue = findEpilogue(structure);
  return ({ step: { kind, task }, outcome }) => {
    const isOnDetour =
      (kind !== 'start' && kind !== 'finish') || asides.slots.has(taskSlot(task.id));
    const ending = isOnDetour ? outcome.filter((slot) => epilogue.has(slot)) : [];
    return ending.length > 0 ? markingOf(ending) : undefined;
  };
}

/** The slots of the tasks that some run starts. */
function liveTasks(net: NetAnalysis, space: StateSpace, budget: Budget): Set<Slot> {
  const live = new Set(space.states.flatMap(({ marking }) => marking.filter(isTask)));
  // A shortcut may have hidden some. The run to a late task shows many earlier ones.
  for (const { id } of space.tookShortcut ? net.tasks.toReversed() : []) {
    if (live.has(taskSlot(id))) continue;
    const trail = net.findAny(covering([taskSlot(id)]), budget);
    const started = trail ? movesOf(trail).flatMap(({ outcome }) => outcome.filter(isTask)) : [];
    for (const slot of started) live.add(slot);
  }
  return live;
}

/** Reports each task that is left waiting once, and adds it to `stuck`. */
function* deadlocks(net: NetAnalysis, space: StateSpace, stuck: Set<number>): Generator<Problem> {
  const { flow } = net.structure;
  const statesByTask = new Multimap<Transition, State>();
  const ranks = new Map(net.tasks.map(({ id }, rank) => [taskSlot(id), rank]));
  for (const state of space.deadlocks) {
    // Of the tasks that wait, the earliest is the likeliest cause.
    const waiting = state.marking.flatMap(flow.next).flatMap((slot) => ranks.get(slot) ?? []);
    statesByTask.add(
      at(
        net.tasks,
        waiting.reduce((a, b) => Math.min(a, b)),
      ),
      state,
    );
  }
  for (const [task, states] of statesByTask.entries()) {
    stuck.add(task.id);
    const trail = space.shortestTrailTo(states);
    yield { ...explainWait(net, task, trail.marking), run: net.runOf(trail) };
  }
}

function explainWait(net: NetAnalysis, node: Transition, marking: Marking): Problem {
  const { name, while: milestone } = at(net.graph.tasks, node.id).task;
  const inputs = inputSlots(node);
  const empty = inputs.filter((slot) => !holds(marking, slot));
  const owed = debtSlots(node).flatMap((debt, index) =>
    holds(marking, debt) ? at(inputs, index) : [],
  );
  const names = (slots: Slot[]): string => listed(slots.map((slot) => net.nameOf(slot)));
  const deadlock = (key: string, reason: string, fix: string): Problem => ({
    code: 'deadlock',
    message: `The case can get stuck at "${name}", which waits for ${reason}.`,
    fix,
    path: net.pathOf(node, key),
  });

  if (milestoneSlots(node).some((slot) => !holds(marking, slot))) {
    const fix = `Give its token another way out, or cancel "${name}" once the milestone has passed.`;
    return deadlock('while', `a token in "${String(milestone)}"`, fix);
  }
  if (owed.length > 0) {
    const fix = 'Make every branch arrive in each round, or cancel those that will not.';
    return deadlock('join', `${names(owed)} before it can fire again`, fix);
  }
  if (node.join !== 'or') {
    const fix = 'If only some of its flows get a token, use "join: or" or "join: xor".';
    return deadlock('join', `a token on ${names(empty)}`, fix);
  }
  return {
    code: 'stranded-token',
    message: `A token can be stranded at the OR-join "${name}", which waits for one that is itself held up.`,
    fix: 'Keep OR-joins from waiting for each other: give each a split of its own, or use "join: and".',
    path: net.pathOf(node, 'join'),
  };
}

function* endlessLoops(net: NetAnalysis, space: StateSpace): Generator<Problem> {
  const reported = new Set<number>();
  for (const trap of space.traps()) {
    const ids = new Set(trap.flatMap(({ edges }) => edges.map(({ move }) => move.step.task.id)));
    if ([...ids].some((id) => reported.has(id))) continue;
    for (const id of ids) reported.add(id);
    const loop = net.tasks.filter(({ id }) => ids.has(id));
    yield {
      code: 'no-way-to-finish',
      message: `The case can never finish once it goes round ${listed(loop.map(({ task }) => task.name))}.`,
      fix: 'Give the loop a way out, or cancel it from another branch.',
      path: net.pathOf(at(loop, loop.length - 1), 'next'),
      run: net.runOf(space.shortestTrailTo(trap)),
    };
  }
}

/** Tasks that are dead only because an earlier one is are named with it. */
function* deadTasks(net: NetAnalysis, live: Set<Slot>, stuck: Set<number>): Generator<Problem> {
  const { flow } = net.structure;
  const explained = new Set<Slot>();
  const byInflow = net.graph.tasks.toSorted((a, b) => a.inputs.length - b.inputs.length);
  const connected = new Set(net.tasks);

  for (const node of new Set([...connected, ...byInflow])) {
    const slot = taskSlot(node.id);
    if (live.has(slot) || explained.has(slot)) continue;
    const isNews = (next: Slot): boolean => !live.has(next) && !explained.has(next);
    const dead = [...reachable([slot], (from) => flow.next(from).filter(isNews))];
    for (const each of dead) explained.add(each);
    if (stuck.has(node.id)) continue;
    const followers = dead
      .slice(1)
      .filter(isTask)
      .map((each) => net.nameOf(each));
    yield {
      code: 'dead-task',
      message: `"${node.task.name}" can never run${followers.length > 0 ? `, nor can ${listed(followers)}` : ''}.`,
      fix: connected.has(node)
        ? 'Check its "join" and "while": what they wait for is never there at once.'
        : 'Lead a flow to it from the start, or remove it.',
      path: net.pathOf(node),
    };
  }
}
