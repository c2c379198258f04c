/** What this organization's own workers, handlers, timers and operators ask of a case. */
import { Work } from '#proto';
import { TuttiError } from '../api/errors.js';
import { cancelCase } from './agents/enacter.js';
import { resolveIncident } from './agents/incidents.js';
import { wakeRegion } from './agents/parking.js';
import { complete } from './agents/results.js';
import { claim, fault, release, resume, wakeWork } from './agents/task-agent.js';
import { unqualify } from './case/ids.js';
import type { Step } from './step.js';
import type { CaseCall } from './turn.js';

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
    case 'fault':
      if (work) fault(step, work, call.message);
      return;
    case 'complete':
      applyCompletion(step, id, call);
      return;
    case 'wake':
      wake(step, id);
      return;
    case 'cancel':
      cancelCase(step);
      return;
    case 'retry':
      retry(step);
  }
}

function applyCompletion(step: Step, id: string, call: CaseCall & { kind: 'complete' }): void {
  const work = step.state.work.get(id);
  const outcome = step.state.outcomes.get(id);
  if (outcome) {
    step.notices.push({ kind: outcome === 'completed' ? 'accepted' : 'withdrawn', id: call.id });
    return;
  }
  if (!work) throw unknownWork(call.id);
  try {
    complete(step, work, call.completion);
  } catch (error) {
    if (!call.byHandler || !(error instanceof TuttiError)) throw error;
    fault(step, work, error.message);
  }
}

export function unknownWork(id: string): TuttiError {
  return new TuttiError('not_found', `There is no work item ${JSON.stringify(id)}.`);
}

/** The agenda was read before this turn, so what it names may have moved on. */
function wake(step: Step, id: string): void {
  const isDue = ({ dueAt }: { dueAt: number | null }): boolean =>
    dueAt !== null && dueAt <= step.now;
  const [work, region] = [step.state.work.get(id), step.state.regions.get(id)];
  if (work && isDue(work)) wakeWork(step, work);
  if (region && isDue(region)) wakeRegion(step, region);
}

function retry(step: Step): void {
  const failed = step.state.incidents
    .all()
    .flatMap(({ id }) => step.state.work.get(id) ?? [])
    .filter(({ state }) => state !== Work.State.DELEGATED && state !== Work.State.DETACHED);
  if (failed.length === 0) {
    throw new TuttiError('conflict', `No task of this case has an incident at ${step.org}.`);
  }
  for (const work of failed) {
    resolveIncident(step, work.id);
    work.faults = 0;
    work.past = { ...work.past, spin: 0 };
    resume(step, work);
  }
}
