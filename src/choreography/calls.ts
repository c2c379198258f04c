/** What this organization's own workers, handlers, timers and operators ask of a case. */
import { Work } from '#proto';
import { wake } from './agenda.js';
import { allot, claim, release } from './agents/task-agent.js';
import { unqualify } from './case/ids.js';
import { intervene } from './operations/interventions.js';
import { beginProcedure } from './operations/procedures.js';
import { defer, extend, takeReport } from './reports.js';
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
    case 'allot':
      if (work) allot(step, work);
      return;
    case 'extend':
      extend(step, id, call);
      return;
    case 'defer':
      defer(step, id, call);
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
