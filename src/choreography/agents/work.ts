/** What every part of the task agent does with its record of a piece of work. */
import { Event, type Work, type WorkRef } from '#proto';
import { missingValue } from '../case/data.js';
import { qualify } from '../case/ids.js';
import type { Step } from '../step.js';
import { raiseIncident, resolveIncident } from './incidents.js';

/** The due time of work that a handler holds: it is offered again when the daemon next starts. */
export const ON_RESTART = -1;

export function move(step: Step, work: Work, state: Work.State, dueAt: number | null = null): void {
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

/** Puts the work in this state, and says whether it must wait there for a value. */
export function mustWait(step: Step, work: Work, state: Work.State, fields: number[]): boolean {
  work.awaits = missingValue(step, work.past, fields) ?? null;
  move(step, work, state);
  return work.awaits !== null;
}

export function fail(step: Step, work: Work, message: string): void {
  const { name, role } = step.plan.task(work.task);
  raiseIncident(step, { id: work.id, scope: work.scope, role, task: name, message });
}

export function discard(step: Step, work: Work): void {
  step.state.work.delete(work.id);
  resolveIncident(step, work.id);
  if (step.state.outcomes.has(work.id)) return;
  note(step, work, Event.Kind.WITHDRAWN);
  step.notices.push({ kind: 'withdrawn', id: itemId(step, work) });
}
