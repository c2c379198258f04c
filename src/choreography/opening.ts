import type { Header } from '#proto';
import { isStartedBy } from './case/ids.js';
import type { Plan } from './plan.js';
import type { Surroundings } from './step.js';
import { LAST_INSTANT } from './views.js';

export const MAX_KEY_LENGTH = 256;

/** The plan under which a partner's header opens a case, or the reason why it does not. */
export function planToOpen(
  { catalog, vouchers }: Surroundings,
  caseId: string,
  header: Header | null,
  from: string,
): Plan | string {
  if (!header) return 'it is for a case that is not known here';
  const plan = catalog.plan(header.deployment);
  if (!plan || plan.roles.length === 0)
    return 'it is for a schema version that was not accepted here';
  const initiator = plan.orgOf(plan.initiator);
  const isWellFormed =
    (header.key?.length ?? 0) <= MAX_KEY_LENGTH &&
    header.startedAt >= 0 &&
    header.startedAt < LAST_INSTANT;
  // The initiator's own frame is signed already, as part of its envelope.
  const isVouchedFor =
    isStartedBy(caseId, plan.mark) &&
    (from === initiator || vouchers.isGenuine(caseId, header, initiator));
  return isWellFormed && isVouchedFor ? plan : `${initiator} has not vouched for that case`;
}
