/** The enacter opens a case, learns that it has ended and says so. It routes nothing. */
import { type End, Event, type Past, Recall, type Run, Status, type Value } from '#proto';
import { messageOf } from '../../api/errors.js';
import { missingValue } from '../case/data.js';
import { digest } from '../case/ids.js';
import { NO_PAST, withWrites } from '../case/past.js';
import { ROOT } from '../case/scope.js';
import { INPUT } from '../case/state.js';
import type { Step } from '../step.js';
import { isOwed } from '../undo/effects.js';
import { openRound } from '../undo/rounds.js';
import { statusOf } from '../views.js';
import { instantOf } from './deadlines.js';
import { clearScope, stopLocally, stopScope } from './halting.js';
import { raiseIncident } from './incidents.js';
import { hasEnded, openRun } from './runs.js';

const ENDING = 'ending';

/** `values` are in the order of the enactment's input. */
export function startCase(step: Step, values: Value[]): void {
  const { input = [], deadline } = step.plan.enactment ?? {};
  values.forEach((value, index) => {
    step.state.values.put(value);
    step.publish(value, input[index]?.readers ?? []);
  });
  const past = {
    ...withWrites(
      NO_PAST,
      input.map(({ field }) => field),
      INPUT,
    ),
    clock: 1,
  };
  const outcome = { scope: ROOT, task: 0, versions: past.versions };
  step.record(Event.Kind.STARTED, { values: values.map(({ id }) => id), outcome });
  const run = openRun(step, ROOT, past);
  try {
    if (deadline) run.dueAt = instantOf(step, deadline, past);
  } catch (error) {
    trouble(step, `The case's deadline cannot be computed: ${messageOf(error)}`);
  }
}

export function firstPast({ state }: Step): Past {
  return { ...NO_PAST, clock: 1, versions: state.endings.get(INPUT)?.outcome?.versions ?? [] };
}

export function wakeCase(step: Step, run: Run): void {
  const code = step.plan.enactment?.fails ?? null;
  const validAt = run.dueAt ?? run.missedAt;
  run.dueAt = null;
  run.missedAt = step.state.isPaused ? validAt : null;
  step.state.runs.put(run);
  if (step.state.isPaused) return;
  step.record(Event.Kind.OVERDUE, { validAt });
  if (code === null) trouble(step, 'The case is past its deadline.');
  else stopScope(step, { scope: ROOT, end: { status: Status.FAILED, code }, by: null });
}

function trouble(step: Step, message: string): void {
  raiseIncident(step, {
    id: digest('deadline'),
    scope: ROOT,
    role: step.plan.initiator,
    message,
    dismissible: true,
  });
}

/** Whether the case can still be cancelled or changed, as far as this organization knows. */
export function isUnderWay({ state }: Step): boolean {
  const run = state.runs.get(ROOT);
  return !state.standing.end && !state.isHalted(ROOT) && !(run && hasEnded(run));
}

/** Completes the case if its net has ended and its output has arrived. */
export function completeCase(step: Step): void {
  const run = step.state.runs.get(ROOT);
  if (!run || !hasEnded(run) || step.state.standing.end || step.state.rounds.get(ENDING)) return;
  if (missingValue(step, run.past, step.plan.enactment?.output ?? [])) return;
  const end = { status: Status.COMPLETED, code: null };
  if (!run.past.indebted) {
    announceEnd(step, end);
    return;
  }
  // The ending is decided, so a cancellation that is still on its way must find the case stopped.
  stopLocally(step, ROOT);
  step.state.runs.put(run);
  endAfterUndo(step, Recall.Kind.WITHDRAWN, end);
}

export function endAfterUndo(step: Step, kind: Recall.Kind, end: End): void {
  const recall = { round: ENDING, kind, scope: ROOT, tasks: [], works: [] };
  openRound(step, recall, step.plan.enactment?.undoers ?? [], end);
}

export function announceEnd(step: Step, end: End): void {
  for (const org of step.plan.orgsIn(0)) {
    if (org !== step.org) step.sendToOrg(org, 'end', end);
  }
  receiveEnd(step, end);
}

export function receiveEnd(step: Step, end: End): void {
  const { state } = step;
  if (state.standing.end) return;
  state.amend({ end });
  const outcome = state.runs.get(ROOT);
  clearScope(step, ROOT);
  if (outcome) state.runs.put(outcome);
}

/** The end can overtake a manager's verdict, for which a worker may be waiting. */
export function closeIfEnded(step: Step): void {
  const { state } = step;
  const { end, closed } = state.standing;
  if (!end || closed || state.work.size > 0) return;
  if (state.effects.all().some(isOwed)) return;

  for (const table of [state.incidents, state.duties, state.recalls, state.halts]) {
    for (const { id } of table.all()) table.delete(id);
  }
  state.amend({ closed: true, pauses: [] });
  state.close(step.now);
  const status = statusOf(step);
  step.record(Event.Kind.ENDED, { detail: [status.status, status.code ?? []].flat().join(': ') });
  step.notices.push({ kind: 'ended', status });
}
