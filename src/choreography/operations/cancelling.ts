/** One role judges every request to cancel, so that a request and the `until` task cannot both win. */
import { type Petition, Status } from '#proto';
import { TuttiError } from '../../api/errors.js';
import { isUnderWay } from '../agents/enacter.js';
import { stopScope } from '../agents/halting.js';
import { ROOT } from '../case/scope.js';
import type { Step } from '../step.js';
import { recordAction } from './authority.js';

export function requestCancel(step: Step, petition: Petition): void {
  const rule = step.plan.cancelRules.find(({ by }) => step.plan.holds(step.org, ...by));
  if (!rule)
    throw new TuttiError('forbidden', `The schema does not let ${step.org} cancel this case.`);
  if (!isUnderWay(step)) return;
  const objection = step.isMine(rule.judge) ? objectionTo(step) : undefined;
  if (objection !== undefined) throw new TuttiError('conflict', objection);
  recordAction(step, 'cancel', petition);
  step.send(rule.judge, 'cancel', petition);
}

export function receiveCancel(step: Step, petition: Petition, from: string): void {
  if (!isUnderWay(step)) return;
  if (from !== step.org) recordAction(step, 'cancel', petition, { party: from });
  const reason = objectionTo(step);
  if (reason !== undefined) step.sendToOrg(from, 'denied', { by: null, reason });
  else stopScope(step, { scope: ROOT, end: { status: Status.CANCELLED, code: null }, by: null });
}

export function receiveDenial(step: Step, petition: Petition, from: string): void {
  recordAction(step, 'cancel denied', petition, { party: from });
  step.notices.push({ kind: 'denied', caseId: step.state.id, reason: petition.reason ?? '' });
}

function objectionTo({ state: { standing } }: Step): string | undefined {
  if (standing.committed) return 'The case has gone too far to be cancelled.';
  return standing.pauses.includes('procedure')
    ? 'The case is being rolled back or migrated.'
    : undefined;
}
