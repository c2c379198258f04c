import type { Budget } from './budget.js';
import { Multimap } from './digraph.js';
import type { Game, Obstacle } from './game.js';
import { type Marking, remindedSlot, type Slot } from './marking.js';
import { activationSlots } from './reminders.js';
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
 * While an OR-join is enabled nothing can mark another of its inputs, so only a step that takes from
 * those inputs can disable it or change what it takes. A reminder is the exception: the join then
 * sees its tokens, and yet expects it again.
 */
export class StubbornSets {
  readonly #users = new Multimap<Slot, Step>();
  readonly #fillers = new Multimap<Slot, Step>();
  readonly #drainers = new Multimap<Slot, Step>();
  readonly #resetters = new Multimap<Slot, Step>();
  readonly #touchers = new Multimap<Slot, Step>();
  readonly #unsettling = new Multimap<Step, Step>();
  readonly #conflicts = new Map<Step, Step[]>();

  constructor(readonly game: Game) {
    for (const step of game.steps) {
      for (const slot of new Set([...step.needs, ...step.takes])) this.#users.add(slot, step);
      for (const slot of new Set(step.outcomes.flat())) this.#fillers.add(slot, step);
      const emptied = this.#emptiedBy(step);
      for (const slot of [...step.takes, ...emptied]) this.#drainers.add(slot, step);
      for (const slot of emptied) this.#resetters.add(slot, step);
      for (const slot of this.#touchedBy(step)) this.#touchers.add(slot, step);
    }
    this.#pairGatesWithReminders();
  }

  /** The steps that a marking has some token for. Every enabled step is among them. */
  candidates(marking: Marking): Step[] {
    const reminders = marking.flatMap(this.game.remindersOn.get);
    return [...new Set([...marking.flatMap(this.#users.get), ...reminders])];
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
        work += addNew(members, this.#remindersCutOffBy(step, marking, budget), []);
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

  /** Only one that is due now counts: that of a later activation can as well follow the step. */
  #remindersCutOffBy({ kind, takes }: Step, marking: Marking, budget: Budget): Step[] {
    if (kind === 'start') return [];
    return takes
      .flatMap(this.game.remindersOn.get)
      .filter((reminder) => !this.game.obstacle(reminder, marking, budget));
  }

  #pairGatesWithReminders(): void {
    const { steps, rules } = this.game;
    const reminders = steps.filter(({ kind }) => kind === 'reminder');
    for (const gated of steps.filter(({ kind, joins }) => joins || kind === 'reminder')) {
      const watched = rules.gates?.get(gated.task.id)?.watched;
      for (const reminder of watched ? reminders : []) {
        if (!reminder.outcomes.flat().some((slot) => watched?.has(slot))) continue;
        this.#unsettling.add(gated, reminder);
        this.#unsettling.add(reminder, gated);
      }
    }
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
        ...slotsSeenBy(step).flatMap(this.#drainers.get),
        ...[...this.#emptiedBy(step), ...contested].flatMap(this.#touchers.get),
        ...this.#touchedBy(step).flatMap(this.#resetters.get),
        ...holders.flatMap(this.#fillers.get),
      ];
      // A reminder that is due stays due when its own task starts.
      const commutes = ({ kind, task }: Step): boolean =>
        step.kind === 'reminder' && kind === 'start' && task === step.task;
      conflicts = [
        ...new Set([...all.filter((other) => !commutes(other)), ...this.#unsettling.get(step)]),
      ];
      this.#conflicts.set(step, conflicts);
    }
    return conflicts;
  }

  /** The slots from which a step may remove any number of tokens. */
  #emptiedBy(step: Step): Slot[] {
    return [...step.resets, ...this.game.lapsedBy(step).map(({ id }) => remindedSlot(id))];
  }

  /** The slots whose emptying does not commute with the step. */
  #touchedBy(step: Step): Slot[] {
    const gives = step.outcomes.flat();
    const paid = gives.flatMap(this.game.debtsOn.get);
    const debts = step.joins ? [...debtSlots(step.task), ...paid] : paid;
    const reminded = [...step.takes, ...step.resets, ...gives]
      .flatMap(this.game.remindersOn.get)
      .map(({ task }) => remindedSlot(task.id));
    return [...new Set([...slotsSeenBy(step), ...gives, ...debts, ...reminded])];
  }
}

/** The slots whose tokens enable a step. */
function slotsSeenBy({ kind, task, needs, takes }: Step): Slot[] {
  return kind === 'reminder' ? activationSlots(task) : [...needs, ...takes];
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
