import { netsUnder, subnetOf } from '../../dataflow.js';
import { at } from '../../graph.js';
import type { Schema, Task } from '../../model.js';
import type { Problem } from '../../problem.js';
import { cycles, Multimap } from '../digraph.js';
import type { Move } from '../game.js';
import type { Slot } from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';
import { activationSlots } from '../reminders.js';
import { extend, movesOf, shortestFirst, type Trail } from '../search.js';
import type { State, StateSpace } from '../state-space.js';
import type { Step } from '../steps.js';
import { listed } from './wording.js';

/** The steps that wait for nobody; none if they form no cycle, as is usual. */
export function instantSteps(schema: Schema, { graph, sets }: NetAnalysis): Set<Step> {
  const waits = ({ work, afterMs = 0, each }: Task): boolean =>
    afterMs > 0 || (work && each?.wait !== false);
  const isInstant = (task: Task): boolean => {
    const subnet = task.each?.wait === false ? undefined : subnetOf(schema, task);
    const inner = subnet ? [...netsUnder(schema, subnet)].flatMap((net) => net.tasks) : [];
    return !waits(task) && !inner.some((other) => other.work || waits(other));
  };
  const instantTasks = new Set(
    graph.tasks.filter(({ task }) => isInstant(task)).map(({ id }) => id),
  );
  const steps = sets.game.steps.filter(({ kind, task: { id } }) =>
    kind === 'deadline' || kind === 'reminder'
      ? at(graph.tasks, id).task.deadline?.afterMs === 0
      : instantTasks.has(id),
  );
  const next = new Multimap<Slot, Slot>();
  for (const { kind, task, takes, outcomes } of steps) {
    for (const from of kind === 'reminder' ? activationSlots(task) : takes) {
      for (const to of new Set(outcomes.flat())) next.add(from, to);
    }
  }
  const sources = [...next.entries()].map(([slot]) => slot);
  return new Set(cycles(sources, next.get).length > 0 ? steps : []);
}

/** Finds the cycles of states in which only `instant` steps are taken. */
export function* instantCycles(
  net: NetAnalysis,
  space: StateSpace,
  instant: ReadonlySet<Step>,
): Generator<Problem> {
  if (instant.size === 0) return;
  const edgesOf = ({ edges }: State): State['edges'] =>
    edges.filter(({ move }) => instant.has(move.step));
  const reported = new Set<number>();

  for (const members of cycles(space.states, (state) => edgesOf(state).map(({ to }) => to))) {
    const inside = new Set(members);
    const movesWithin = (state: State): Move[] =>
      edgesOf(state).flatMap(({ move, to }) => (inside.has(to) ? move : []));
    const ids = new Set(members.flatMap(movesWithin).map(({ step }) => step.task.id));
    if ([...ids].some((id) => reported.has(id))) continue;
    for (const id of ids) reported.add(id);

    const entry = space.shortestTrailTo(members);
    const movesFrom = ({ marking }: Trail): Move[] => movesWithin(space.stateAt(marking));
    const closes = (move: Move): boolean => move.marking === entry.marking;
    const round = shortestFirst(
      entry,
      (trail) => movesFrom(trail).some(closes),
      movesFrom,
    ) as Trail;
    const whole = extend(round, movesFrom(round).find(closes) as Move);
    const first = at(movesOf(whole, entry), 0).step.task;
    yield {
      code: 'never-waits',
      message: `The cycle of ${listed(net.runOf(whole, entry))} can go round for ever without waiting.`,
      fix: 'Put work or a timer ("after") on the cycle.',
      path: net.pathOf(first),
      run: net.runOf(whole),
    };
  }
}
