import { at, type Transition } from '../graph.js';
import type { Block } from './blocks.js';
import { cancelledSlots, inputSlots } from './flow.js';
import { Game, type Gate } from './game.js';
import { Lookahead } from './lookahead.js';
import { holds, isPlaceOrTask, isTask, placeSlot, type Slot, taskSlot } from './marking.js';
import { watchedSlots } from './or-joins.js';
import type { Structure } from './structure.js';

/**
 * The token game of a whole net, without the distinctions that cannot change a verdict and would
 * multiply its states.
 *
 * @param endless The ids of tasks that are never to complete.
 */
export function netGame(structure: Structure, endless?: ReadonlySet<number>): Game {
  const { graph, blocks } = structure;
  const matched = [...blocks.values()].filter(({ join }) => join.join === 'or');
  const gates = new Map<number, Gate>();
  for (const join of graph.tasks.filter((task) => task.join === 'or')) {
    const block = blocks.get(join.id);
    gates.set(join.id, block ? matchedGate(block) : watchedGate(structure, join));
  }

  // A matched join does not mind which of its branches ran, so all of them share its first input,
  // and since they cannot affect one another, it is enough to try each alone and all together.
  const arrivals = new Map(
    matched.flatMap(({ join }) => join.inputs.map((place) => [place, at(join.inputs, 0)])),
  );
  const merged = (place: number): number => arrivals.get(place) ?? place;
  const splits = new Set(matched.map(({ split }) => split.id));
  const binding = bindingMutexes(structure);
  const transitions = graph.tasks.map((task): Transition => ({
    ...task,
    outputs: task.outputs.map((to) => ({ ...to, place: merged(to.place) })),
    detours: task.detours.map(({ kind, places }) => ({ kind, places: places.map(merged) })),
    mutex: binding.has(task.mutex) ? task.mutex : undefined,
  }));
  return new Game(transitions, {
    choices: ({ id }) => (splits.has(id) ? 'extremes' : 'all'),
    gates,
    endless,
    flags: new Set([...arrivals.values()].map(placeSlot)),
  });
}

/** All of the split's tokens have arrived when none is left between it and the join. */
function matchedGate({ join, interior }: Block): Gate {
  const inputs = new Set(inputSlots(join));
  return {
    obstacle(marking) {
      const late = marking.find((slot) => interior.has(slot) && !inputs.has(slot));
      return late === undefined ? undefined : { fill: [], drain: [late] };
    },
  };
}

function watchedGate(structure: Structure, join: Transition): Gate {
  const { graph, concurrency } = structure;
  const watched = [...watchedSlots(structure, join)];
  const inputs = inputSlots(join);
  const places = watched.filter((slot) => !isTask(slot));
  const region = new Set([taskSlot(join.id), ...watched, ...places.flatMap(structure.flow.next)]);
  const lookahead = new Lookahead(
    graph.tasks.filter(({ id }) => region.has(taskSlot(id))),
    join.id,
  );
  const obstacle: Gate['obstacle'] = (marking, budget) => {
    budget.spend(marking.length);
    // Naming the one token that holds the join back keeps the other branches out of a search.
    for (const [input, feeders] of concurrency.feedersOf(join)) {
      if (holds(marking, input)) continue;
      const feeder = marking.find((slot) => isPlaceOrTask(slot) && feeders.has(slot));
      if (feeder !== undefined) return { fill: [input], drain: [feeder] };
    }
    if (!inputs.some((input) => holds(marking, input))) return { fill: inputs };
    return lookahead.decide(marking, budget) ? undefined : { fill: watched, drain: watched };
  };
  return { obstacle, watched: new Set(watched) };
}

/**
 * The mutexes that can change where tokens go. The others only order tasks whose start nothing can
 * notice or prevent, so any run without them can be rearranged into one that obeys them.
 */
function bindingMutexes({ graph, flow }: Structure): Set<string | undefined> {
  const cancelled = new Set(graph.tasks.flatMap(cancelledSlots));
  const isPrivate = (slot: Slot): boolean => flow.next(slot).length === 1 && !cancelled.has(slot);
  const canAlwaysWait = (task: Transition): boolean =>
    (task.join === 'xor' || task.join === 'and') &&
    task.milestone === undefined &&
    !cancelled.has(taskSlot(task.id)) &&
    inputSlots(task).every(isPrivate);
  return new Set(graph.tasks.filter((task) => !canAlwaysWait(task)).map(({ mutex }) => mutex));
}
