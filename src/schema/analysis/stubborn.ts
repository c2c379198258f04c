import type { Budget } from './budget.js';
import { Multimap } from './digraph.js';
import type { Game, Obstacle } from './game.js';
import type { Marking, Slot } from './marking.js';
import { debtSlots, type Step } from './steps.js';

/** An enabled step, and the slots that it was chosen to fill. */
export interface Lead {
  step: Step;
  aim: readonly Slot[];
}

/**
 * Valmari's stubborn sets. Such a set holds, with each enabled step, all that conflict with it, and
 * with each disabled step, all that could remove one of its obstacles. Whatever the other steps
 * can do, they can still do after one of the set, so a search need follow only these.
 *
 * An OR-join needs no rule of its own. While it is enabled nothing can mark another of its inputs,
 * so only a step that takes from those inputs can disable it or change what it takes.
 */
export class StubbornSets {
  readonly #users = new Multimap<Slot, Step>();
  readonly #fillers = new Multimap<Slot, Step>();
  readonly #drainers = new Multimap<Slot, Step>();
  readonly #resetters = new Multimap<Slot, Step>();
  readonly #touchers = new Multimap<Slot, Step>();
  readonly #conflicts = new Map<Step, Step[]>();

  constructor(readonly game: Game) {
    for (const step of game.steps) {
      for (const slot of new Set([...step.needs, ...step.takes])) this.#users.add(slot, step);
      for (const slot of new Set(step.outcomes.flat())) this.#fillers.add(slot, step);
      for (const slot of [...step.takes, ...step.resets]) this.#drainers.add(slot, step);
      for (const slot of step.resets) this.#resetters.add(slot, step);
      for (const slot of this.#touchedBy(step)) this.#touchers.add(slot, step);
    }
  }

  /** The steps that a marking has some token for. Every enabled step is among them. */
  candidates(marking: Marking): Step[] {
    return [...new Set(marking.flatMap(this.#users.get))];
  }

  /** The enabled steps of a set that contains `step`. */
  around(step: Step, marking: Marking, budget: Budget): Lead[] {
    return this.#close(new Map([[step, []]]), marking, budget);
  }

  /** The enabled steps of a set without which `obstacle` stays, the nearest to it first. */
  against(obstacle: Obstacle, marking: Marking, budget: Budget): Lead[] {
    const members = new Map<Step, readonly Slot[]>();
    this.#addRemovers(members, obstacle);
    return this.#close(members, marking, budget);
  }

  #close(members: Map<Step, readonly Slot[]>, marking: Marking, budget: Budget): Lead[] {
    const leads: Lead[] = [];
    let work = 0;
    for (const [step, aim] of members) {
      const obstacle = this.game.obstacle(step, marking, budget);
      if (obstacle) {
        work += this.#addRemovers(members, obstacle);
      } else {
        leads.push({ step, aim });
        work += addNew(members, this.#conflictsOf(step), []);
      }
    }
    budget.spend(members.size + work);
    return leads;
  }

  #addRemovers(members: Map<Step, readonly Slot[]>, { fill, drain = [] }: Obstacle): number {
    let work = 0;
    for (const slot of fill) work += addNew(members, this.#fillers.get(slot), fill);
    for (const slot of drain) work += addNew(members, this.#drainers.get(slot), []);
    return work;
  }

  #conflictsOf(step: Step): Step[] {
    let conflicts = this.#conflicts.get(step);
    if (!conflicts) {
      const holders = step.kind === 'start' ? this.game.holders.get(step.task.mutex) : [];
      // Where several joins can be owed the same token, the order decides which of them is paid.
      const contested = [...step.takes, ...step.outcomes.flat()].filter(
        (slot) => this.game.debtsOn.get(slot).length > 1,
      );
      const all = [
        ...step.takes.flatMap(this.#users.get),
        ...[...step.needs, ...step.takes].flatMap(this.#drainers.get),
        ...[...step.resets, ...contested].flatMap(this.#touchers.get),
        ...this.#touchedBy(step).flatMap(this.#resetters.get),
        ...holders.flatMap(this.#fillers.get),
      ];
      conflicts = [...new Set(all)];
      this.#conflicts.set(step, conflicts);
    }
    return conflicts;
  }

  /** The slots whose emptying does not commute with the step. */
  #touchedBy({ kind, task, needs, takes, outcomes }: Step): Slot[] {
    const gives = outcomes.flat();
    const debts = kind === 'start' ? debtSlots(task) : gives.flatMap(this.game.debtsOn.get);
    return [...new Set([...needs, ...takes, ...gives, ...debts])];
  }
}

/** Returns how many steps it looked at. */
function addNew(
  members: Map<Step, readonly Slot[]>,
  steps: readonly Step[],
  aim: readonly Slot[],
): number {
  for (const step of steps) if (!members.has(step)) members.set(step, aim);
  return steps.length;
}
