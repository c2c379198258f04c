/** The manager of one run of a net: it sends the first token, and learns that the last is gone. */
import type { Past, Run, Spent } from '#proto';
import { NOTHING, subtract, WHOLE } from '../case/credit.js';
import { extend } from '../case/past.js';
import { netOf, ROOT, type Scope } from '../case/scope.js';
import { logRemnant } from '../operations/firings.js';
import type { Step } from '../step.js';
import { completeCase } from './enacter.js';
import { probeIfAllParked } from './parking.js';
import { emit } from './region.js';
import { noteRunEnded } from './subnets.js';

export function openRun(step: Step, scope: Scope, past: Past): Run {
  const { start } = step.plan.net(netOf(scope));
  if (!start) throw new Error('the partition does not say where the net starts');
  const run = runOf(scope, WHOLE, past);
  step.state.runs.put(run);
  emit(step, start, {
    scope,
    place: start.place,
    task: 0,
    work: '',
    past,
    credit: WHOLE,
    expects: [],
    revival: null,
  });
  return run;
}

export function receiveSpent(step: Step, { scope, work, credit, past }: Spent): void {
  const run = step.state.runs.get(scope);
  if (!run || hasEnded(run)) return;
  run.outstanding = subtract(run.outstanding, credit);
  run.past = extend(run.past, past);
  step.state.runs.put(run);
  if (hasEnded(run)) {
    endRun(step, scope, run.past);
    return;
  }
  if (scope === ROOT) logRemnant(step, work, past);
  probeIfAllParked(step, run);
}

/** The record stays, with the run's last writes, until they have been collected. */
export function endRun(step: Step, scope: Scope, past: Past): void {
  step.state.runs.put(runOf(scope, NOTHING, past));
  if (scope === ROOT) completeCase(step);
  else noteRunEnded(step, scope);
}

export function hasEnded(run: Run): boolean {
  return run.outstanding === NOTHING;
}

export function runOf(id: Scope, outstanding: string, past: Past): Run {
  return { id, outstanding, past, parked: [], probes: 0, dueAt: null, missedAt: null };
}
