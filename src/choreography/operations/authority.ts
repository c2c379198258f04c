/** Who, within an organization, may do what to a case. With no owner named, anybody may. */
import { Event, type Petition } from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Actor } from '../../api/operations.js';
import type { Step } from '../step.js';

export function demandOwner(step: Step, { as }: Actor, what: string): void {
  const { owner } = step.policyFor();
  if (owner === undefined || as === owner) return;
  throw new TuttiError('forbidden', `Only ${owner}, who owns this process here, may ${what}.`);
}

/** `id` is that of a piece of work or an incident. */
export function demandResponsible(
  step: Step,
  { as }: Actor,
  id: string,
  task: string | undefined,
): void {
  const { owner, responsible } = step.policyFor(task);
  const allowed = new Set([...responsible, step.state.duties.get(id)?.assignee, owner]);
  allowed.delete(undefined);
  if (allowed.size === 0 || allowed.has(as)) return;
  throw new TuttiError(
    'forbidden',
    `Only ${[...allowed].join(' or ')} may act on ${task ?? 'this'}.`,
  );
}

export function demandInitiator({ plan, org }: Step, what: string): void {
  const initiator = plan.orgOf(plan.initiator);
  if (initiator === org) return;
  const advice = `Ask it with "tutti ask CASE ${initiator}".`;
  throw new TuttiError(
    'forbidden',
    `Only ${initiator}, which started the case, may ${what}. ${advice}`,
  );
}

export function petitionOf({ as, reason }: Actor): Petition {
  return { by: as ?? null, reason: reason ?? null };
}

export function recordAction(
  step: Step,
  detail: string,
  petition: Petition,
  about: Partial<Event> = {},
): void {
  step.record(Event.Kind.INTERVENED, { ...about, detail, petition });
}

export function demandNoProcedure({ state }: Step): void {
  if (state.standing.pauses.includes('procedure'))
    throw new TuttiError('conflict', 'The case is being rolled back or migrated.');
}
