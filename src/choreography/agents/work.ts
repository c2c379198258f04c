/** What every part of the task agent does with its record of a piece of work. */
import { Event, type Past, type Task, Work, type WorkRef } from '#proto';
import { fieldOf, qualify } from '../case/ids.js';
import type { Scope } from '../case/scope.js';
import type { Step } from '../step.js';
import { abandon } from '../undo/effects.js';
import { dropRound } from '../undo/rounds.js';
import { raiseIncident, resolveIncident } from './incidents.js';

/** The due time of work that a handler holds: it is offered again when the daemon next starts. */
export const ON_RESTART = -1;

const { PREPARING, QUEUED, OFFERED, CLAIMING, LEASED, RESERVED } = Work.State;
const ON_OFFER = [OFFERED, RESERVED];
const WITH_RESOURCES = [QUEUED, OFFERED, CLAIMING, LEASED, RESERVED];

export function newWork(step: Step, id: string, scope: Scope, task: Task, past: Past): Work {
  return {
    id,
    scope,
    task: task.id,
    state: PREPARING,
    since: step.now,
    past,
    started: !task.contested,
    attempts: 0,
    faults: 0,
    dueAt: null,
    leaseMs: null,
    awaits: null,
    more: [],
    brood: null,
    credit: null,
    error: null,
    intervention: null,
    suspended: null,
    unwound: null,
    resources: [],
    undoes: null,
    validAt: null,
    unrouted: null,
    inDoubt: null,
  };
}

export function move(step: Step, work: Work, state: Work.State, dueAt: number | null = null): void {
  const isStillOnOffer = ON_OFFER.includes(work.state) && ON_OFFER.includes(state);
  if (work.state !== state && !isStillOnOffer) work.since = step.now;
  if (work.resources.length > 0 && !WITH_RESOURCES.includes(state)) work.resources = [];
  work.state = state;
  work.dueAt = dueAt;
  step.state.work.put(work);
}

export function refTo({ scope, task, id }: Work): WorkRef {
  return { scope, task, work: id };
}

export function itemId(step: Step, work: Work): string {
  return qualify(step.state.id, work.id);
}

export function note(step: Step, work: Work, kind: Event.Kind, detail?: string): void {
  step.record(kind, { task: step.plan.task(work.task).name, work: work.id, detail });
}

/** Undo tasks go on in a paused case, because a rollback or a cancellation waits for them. */
export function isHeld(step: Pick<Step, 'state'>, work: Work): boolean {
  return work.suspended === true || (step.state.isPaused && !work.undoes);
}

/** Puts the work in this state, and says whether it must wait there for a missing value. */
export function mustWait(
  step: Step,
  work: Work,
  state: Work.State,
  missing: string | undefined,
): boolean {
  work.awaits = missing ?? null;
  move(step, work, state);
  if (work.awaits === null) return false;
  if (step.state.standing.withheld.includes(work.awaits)) {
    const { name } = step.plan.field(fieldOf(work.awaits));
    fail(
      step,
      work,
      `"${name}" was written before the migration, and is not sent here. Supply it with a correction.`,
    );
  }
  return true;
}

export function fail(step: Step, work: Work, message: string): void {
  const { name, role } = step.plan.task(work.task);
  raiseIncident(step, { id: work.id, scope: work.scope, role, task: name, message });
}

/** Tells a worker that its result is safe, or that its work is over. */
export function tell(step: Step, work: Work, kind: 'accepted' | 'withdrawn'): void {
  step.notices.push({ kind, id: itemId(step, work) });
}

export function remove(step: Step, work: Work): void {
  step.state.work.delete(work.id);
  resolveIncident(step, work.id);
  step.state.duties.delete(work.id);
}

export function discard(step: Step, work: Work): void {
  remove(step, work);
  dropRound(step, work.id);
  if (step.state.endings.has(work.id)) return;
  note(step, work, Event.Kind.WITHDRAWN);
  tell(step, work, 'withdrawn');
  abandon(step, work);
}
