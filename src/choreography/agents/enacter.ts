/** The enacter opens a case, learns that it has ended and says so. It routes nothing. */
import { type End, Event, Status, type Value } from '#proto';
import { TuttiError } from '../../api/errors.js';
import { missingValue } from '../case/data.js';
import { NO_PAST, withWrites } from '../case/past.js';
import { ROOT } from '../case/scope.js';
import type { Step } from '../step.js';
import { statusOf } from '../views.js';
import { awaitsAnswer, clearScope, stopScope } from './halting.js';
import { hasEnded, openRun } from './runs.js';

/** Stands for the writer of a case's input. */
export const INPUT = 'input';

/** `values` are in the order of the enactment's input. */
export function startCase(step: Step, values: Value[]): void {
  const input = step.plan.enactment?.input ?? [];
  values.forEach((value, index) => {
    step.state.values.put(value);
    step.publish(value, input[index]?.readers ?? []);
  });
  step.record(Event.Kind.STARTED, { values: values.map(({ id }) => id) });
  const past = withWrites(
    NO_PAST,
    input.map(({ field }) => field),
    INPUT,
  );
  openRun(step, ROOT, { ...past, clock: 1 });
}

export function cancelCase(step: Step): void {
  const { plan, state } = step;
  if (!step.isMine(plan.initiator)) {
    const initiator = plan.orgOf(plan.initiator);
    throw new TuttiError('forbidden', `Only ${initiator}, which started the case, may cancel it.`);
  }
  const run = state.runs.get(ROOT);
  if (run && !hasEnded(run)) stopScope(step, { scope: ROOT, status: Status.CANCELLED, by: null });
}

/** Completes the case if its net has ended and its output has arrived. */
export function completeCase(step: Step): void {
  const run = step.state.runs.get(ROOT);
  if (!run || !hasEnded(run) || step.state.standing.end) return;
  if (!missingValue(step, run.past, step.plan.enactment?.output ?? [])) {
    announceEnd(step, Status.COMPLETED);
  }
}

export function announceEnd(step: Step, status: Status): void {
  for (const org of step.plan.orgsIn(0)) {
    if (org !== step.org) step.sendToOrg(org, 'end', { status });
  }
  receiveEnd(step, { status });
}

export function receiveEnd({ state }: Step, end: End): void {
  state.standing = { told: state.standing.told, end: state.standing.end ?? end, closed: false };
}

/** The end can overtake a manager's verdict, for which a worker may be waiting. */
export function closeIfEnded(step: Step): void {
  const { state } = step;
  const { told, end, closed } = state.standing;
  if (!end || closed || state.work.all().some(awaitsAnswer)) return;

  const outcome = state.runs.get(ROOT);
  for (const { id } of state.incidents.all()) state.incidents.delete(id);
  clearScope(step, ROOT);
  state.presences.delete(ROOT);
  if (outcome) state.runs.put(outcome);
  state.standing = { told, end, closed: true };
  state.endedAt = step.now;

  const status = statusOf(step);
  step.record(Event.Kind.ENDED, { detail: status.status });
  step.notices.push({ kind: 'ended', status });
}
