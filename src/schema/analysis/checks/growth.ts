import { at } from '../../graph.js';
import type { Problem } from '../../problem.js';
import type { Budget } from '../budget.js';
import { cycles, reachable } from '../digraph.js';
import { detourSlots, forks, forksByDetour } from '../flow.js';
import type { Move } from '../game.js';
import {
  isDebt,
  isPlaceOrTask,
  keyOf,
  type Marking,
  markingOf,
  type Slot,
  surplus,
  taskSlot,
} from '../marking.js';
import type { NetAnalysis } from '../net-analysis.js';
import { watchedSlots } from '../or-joins.js';
import { unreminded } from '../reminders.js';
import { type Goal, movesOf, type Trail } from '../search.js';
import type { Step } from '../steps.js';
import { listed } from './wording.js';

/** A stretch of a run that can be repeated for ever, and adds the same tokens each time. */
interface Pump {
  from: Trail;
  gain: Marking;
}

const KEYS: Record<Step['kind'], string> = {
  start: 'next',
  finish: 'next',
  error: 'errors',
  deadline: 'deadline',
  reminder: 'deadline',
};

/** Finds a loop that can pile up tokens without end. Reminders that run out on their own are let be. */
export function* checkGrowth(net: NetAnalysis, budget: Budget): Generator<Problem> {
  for (const slot of suspects(net)) {
    // Wanting ever one more token here leaves the pile alone, which an eager run would clear.
    const goal: Goal = {
      keep: [slot],
      ignores: (step) => net.isAside(step),
      obstacle: (trail, allowance) =>
        pumpIn(net, trail, allowance) ? undefined : { fill: [slot] },
    };
    const trail = net.find(goal, budget);
    const pump = trail && pumpIn(net, trail, budget);
    if (!pump) continue;
    const fork = movesOf(trail, pump.from).find(({ outcome }) => outcome.length > 1) as Move;
    const pile = listed(pump.gain.filter(isPlaceOrTask).map((gained) => net.nameOf(gained)));
    const round = movesOf(trail, pump.from).map(({ step }) => net.nameOf(taskSlot(step.task.id)));
    yield {
      code: 'unbounded',
      message: `Each round of ${listed(round)} leaves one more token at ${pile}, without limit.`,
      fix: 'Join the branches before the loop goes round, or use "each" to start many instances.',
      path: net.pathOf(fork.step.task, KEYS[fork.step.kind]),
      run: net.runOf(trail),
    };
    return;
  }
}

/** Tokens can multiply without end only at a fork in a loop that no block's join makes up for. */
function suspects({ structure, sets, asides }: NetAnalysis): Slot[] {
  const { flow, order, blocks, concurrency } = structure;
  const balanced = new Set([...blocks.values()].map(({ split }) => split));
  const sources = cycles(order, flow.next)
    .flat()
    .filter((slot) => {
      const task = flow.taskAt(slot);
      if (!task) return false;
      const detoursFork = asides.tasks.has(task.id)
        ? detourSlots(task, 'error').some((places) => places.length > 1)
        : forksByDetour(task);
      return detoursFork || (forks(task) && !balanced.has(task));
    });
  return [...reachable(sources.flatMap(flow.next), flow.next)].filter(
    (slot) => concurrency.has(slot, slot) && sets.game.isPending(slot),
  );
}

function pumpIn(net: NetAnalysis, trail: Trail, budget: Budget): Pump | undefined {
  for (let from = trail.last?.from; from; from = from.last?.from) {
    budget.spend(1);
    if (from.marking.length >= trail.marking.length) continue;
    budget.spend(trail.marking.length);
    const gain = surplus(trail.marking, from.marking);
    if (gain && repeats(net, movesOf(trail, from), trail.marking, gain, budget)) {
      return { from, gain };
    }
  }
  return undefined;
}

/** More tokens do not always allow more: they may be cancelled or swallowed, or hold back a join. */
function repeats(
  { sets: { game }, structure }: NetAnalysis,
  round: Move[],
  after: Marking,
  gain: Marking,
  budget: Budget,
): boolean {
  if (gain.some(isDebt)) return false;
  // Reminders must not use up activations faster than the round makes them.
  const twice = markingOf([...gain, ...gain]);
  if (round.some(({ step }) => unreminded(step.task, twice) < 0)) return false;
  let marking = after;
  for (const { step, outcome } of round) {
    budget.spend(marking.length);
    if (game.obstacle(step, marking, budget)) return false;
    marking = game.play(step, outcome, marking);
  }
  if (keyOf(surplus(marking, after) ?? []) !== keyOf(gain)) return false;

  // That it went round twice proves nothing of an OR-join which can see the pile.
  return round.every(({ step: { kind, task, joins } }) => {
    const asksJoin = joins || kind === 'reminder';
    if (!asksJoin || task.join !== 'or' || structure.blocks.has(task.id)) return true;
    budget.spend(structure.order.length);
    const watched = watchedSlots(structure, at(structure.graph.tasks, task.id));
    return !gain.some((slot) => watched.has(slot));
  });
}
