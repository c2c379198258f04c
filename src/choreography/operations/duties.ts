/**
 * Who must see to a piece of work or an incident. It passes down the task's line when someone is
 * away, declines or is too slow, and ends at the process's owner.
 */
import { type Duty, Event } from '#proto';
import type { Step } from '../step.js';

export function assign(step: Step, id: string, task?: string): void {
  if (step.state.duties.get(id)) return;
  const { responsible, owner } = step.policyFor(task);
  const line = [
    ...new Set([...responsible.filter((name) => name !== owner), ...[owner ?? []].flat()]),
  ];
  handTo(
    step,
    { id, task: task ?? null, assignee: '', substitutes: [], dueAt: null, since: step.now },
    line,
  );
}

/** Gives it to the first in the line who is there, or else to the last. */
export function handTo(step: Step, duty: Duty, line: string[], why?: string): void {
  const present = line.findIndex((name) => !step.around.absent.has(name));
  const [assignee, ...substitutes] = line.slice(present);
  if (assignee === undefined) return;
  const { escalateAfterMs } = step.policyFor(duty.task ?? undefined);
  const dueAt =
    substitutes.length > 0 && escalateAfterMs !== undefined ? step.now + escalateAfterMs : null;
  step.state.duties.put({
    id: duty.id,
    task: duty.task,
    assignee,
    substitutes,
    dueAt,
    since: step.now,
  });
  const detail =
    why === undefined ? `to ${assignee}` : `to ${assignee}, as ${duty.assignee} ${why}`;
  step.record(Event.Kind.ASSIGNED, { task: duty.task, detail });
}

/** It is woken when its time is up, and when its assignee goes away. */
export function wakeDuty(step: Step, duty: Duty): void {
  // Stored in any case, which takes it off the list of what is due.
  step.state.duties.put(duty);
  if (step.around.absent.has(duty.assignee)) handTo(step, duty, duty.substitutes, 'is away');
  else if (duty.dueAt !== null && duty.dueAt <= step.now)
    handTo(step, duty, duty.substitutes, 'was too slow');
}
