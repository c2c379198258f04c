/** What this organization's own workers, handlers, timers and operators ask of a case. */
import { Work } from '#proto';
import { TuttiError } from '../api/errors.js';
import { wake } from './agenda.js';
import { fault } from './agents/errors.js';
import { complete } from './agents/results.js';
import { allot, claim, release } from './agents/task-agent.js';
import { move } from './agents/work.js';
import { unqualify } from './case/ids.js';
import { intervene } from './operations/interventions.js';
import { beginProcedure } from './operations/procedures.js';
import type { Step } from './step.js';
import type { CaseCall, WorkCall } from './turn.js';
import { settleEffect } from './undo/effects.js';

/** Throws a TuttiError, having changed nothing, if the call is refused. */
export function applyCall(step: Step, call: CaseCall): void {
  const { id } = unqualify(call.id);
  const work = step.state.work.get(id);
  step.replayable = false;

  switch (call.kind) {
    case 'claim':
      if (work?.state === Work.State.OFFERED) claim(step, work, call.leaseMs);
      else step.notices.push({ kind: 'lost', id: call.id });
      return;
    case 'release':
      if (work) release(step, work, 'nobody was waiting for it any more');
      return;
    case 'allot':
      if (work) allot(step, work);
      return;
    case 'extend':
      extend(step, id, call);
      return;
    case 'complete':
    case 'fault':
      takeReport(step, id, call);
      return;
    case 'wake':
      wake(step, id);
      return;
    case 'inquire':
      step.sendToOrg(call.org, 'inquiry', { id: call.inquiry });
      return;
    case 'rollback':
    case 'migrate':
      beginProcedure(step, call);
      return;
    default:
      intervene(step, call);
  }
}

function takeReport(step: Step, id: string, call: WorkCall & { kind: 'complete' | 'fault' }): void {
  const { state } = step;
  const [work, effect, hasCounted] = [
    state.work.get(id),
    state.effects.get(id),
    state.hasCounted(id),
  ];
  if (call.kind === 'fault' && call.attempt < ((work ?? effect)?.attempts ?? 0)) {
    throw new TuttiError('not_claimed', 'That attempt is over, and the work was claimed again.');
  }
  if (hasCounted !== undefined) {
    // A late result is refused, but it tells what there is to undo.
    if (effect) settleEffect(step, effect, call.kind === 'fault' ? 'fault' : call.completion);
    step.notices.push({ kind: hasCounted ? 'accepted' : 'withdrawn', id: call.id });
    return;
  }
  if (!work) throw unknownWork(call.id);
  try {
    if (call.kind === 'fault') fault(step, work, call.message);
    else complete(step, work, call.completion);
  } catch (error) {
    if (call.kind === 'fault' || !call.byHandler || !(error instanceof TuttiError)) throw error;
    fault(step, work, error.message);
  }
}

function extend(step: Step, id: string, call: WorkCall & { kind: 'extend' }): void {
  const work = step.state.work.get(id);
  const hasCounted = step.state.hasCounted(id);
  if (hasCounted === false) throw withdrawn();
  if (!work && !hasCounted) throw unknownWork(call.id);
  if (work?.state !== Work.State.LEASED || work.leaseMs === null) {
    throw new TuttiError('not_claimed', 'The work is not under a lease any more.');
  }
  work.leaseMs = call.leaseMs ?? work.leaseMs;
  move(step, work, work.state, step.now + work.leaseMs);
}

export function withdrawn(): TuttiError {
  return new TuttiError('withdrawn', 'The work was withdrawn, so its result does not count.');
}

export function unknownWork(id: string): TuttiError {
  return new TuttiError('not_found', `There is no work item ${JSON.stringify(id)}.`);
}
