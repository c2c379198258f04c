import {
  Enablement,
  Event,
  type Flow,
  type Region,
  type Spent,
  type Token,
  type WorkRef,
} from '#proto';
import { NOTHING } from '../case/credit.js';
import { without } from '../case/past.js';
import type { Scope } from '../case/scope.js';
import { concat, keep } from '../lists.js';
import type { Step } from '../step.js';

export function regionId(scope: Scope, region: number): string {
  return `${scope}#${region}`;
}

/** A region has a record only while it holds something. */
export function regionAt(step: Step, scope: Scope, region: number): Region {
  const id = regionId(scope, region);
  return (
    step.state.regions.get(id) ?? {
      id,
      scope,
      region,
      tokens: [],
      enablements: [],
      debts: [],
      legacies: [],
      holds: [],
      wants: [],
      offersMade: 0,
      dueAt: null,
      parkAt: null,
      clocks: [],
      leaving: [],
      since: step.now,
    }
  );
}

export function tokenId({ work, place, revival }: Token): string {
  return `${work}:${place}${revival ?? ''}`;
}

export function hasStarted({ phase }: Enablement): boolean {
  return phase >= Enablement.Phase.RUNNING;
}

export function refOf({ scope }: Region, { task, work }: Enablement): WorkRef {
  return { scope, task, work };
}

export function withdraw(step: Step, region: Region, enablement: Enablement): void {
  step.send(step.plan.transition(enablement.task).role, 'withdraw', refOf(region, enablement));
}

export function forget(region: Region, enablement: Enablement): void {
  region.enablements = keep(region.enablements, (other) => other !== enablement);
}

/**
 * Sends a token along a flow, or its credit home if the branch ends there. One that stays within
 * the region is placed at once, so that no OR-join or cancellation can miss it.
 */
export function emit(
  step: Step,
  flow: Flow,
  token: Token,
  from?: { name: string; region: Region },
): void {
  const { holder, place, target, drops } = flow;
  token.past = without(token.past, drops);
  if (holder === null) {
    spend(step, token);
  } else if (from && step.plan.places.get(place)?.region === from.region.region) {
    deposit(step, from.region, token);
  } else {
    step.send(holder, 'token', token);
    const party = step.plan.orgOf(holder);
    if (party !== step.org)
      step.afterwards(Event.Kind.HANDED_OFF, { task: from?.name, party, detail: target });
  }
}

export function deposit(step: Step, region: Region, token: Token): void {
  if (step.plan.place(token.place).consumers.length === 0) {
    // The branch has ended, though its token stays as a milestone.
    spend(step, token);
    token.credit = NOTHING;
  }
  region.tokens = concat(region.tokens, [token]);
}

export function spend(step: Step, { scope, work, credit, past }: Spent): void {
  if (credit !== NOTHING)
    step.send(step.plan.managerOf(scope), 'spent', { scope, work, credit, past });
}
