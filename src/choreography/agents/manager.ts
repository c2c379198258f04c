/**
 * The manager agent: it holds the tokens of a region, and alone decides what starts, what counts
 * as completed and what is cancelled there. Messages only note facts; `advance` acts on them.
 */
import {
  Enablement,
  Event,
  type Region,
  type Result,
  Status,
  type Token,
  type WorkRef,
} from '#proto';
import { divide, NOTHING } from '../case/credit.js';
import { extend } from '../case/past.js';
import { ROOT } from '../case/scope.js';
import type { Step } from '../step.js';
import { stopScope } from './halting.js';
import { mutexesHeld, reviseOffers, takeTokens } from './offers.js';
import { scheduleParking } from './parking.js';
import { deposit, emit, forget, hasStarted, refOf, regionAt, spend, withdraw } from './region.js';
import { sequence } from './sequencing.js';

const { OFFERED, CLAIMED, RUNNING, CANCELLING, STOPPING } = Enablement.Phase;

export function receiveToken(step: Step, token: Token): void {
  const region = regionAt(step, token.scope, step.plan.place(token.place).region);
  deposit(step, region, token);
  advance(step, region);
}

export function receiveClaim(step: Step, ref: WorkRef): void {
  amend(step, ref, OFFERED, (enablement) => (enablement.phase = CLAIMED));
}

export function receiveResult(step: Step, result: Result): void {
  amend(step, result.ref, RUNNING, (enablement) => (enablement.result = result));
}

export function receiveWithdrawn(step: Step, ref: WorkRef): void {
  amend(step, ref, STOPPING, (enablement, region) => {
    forget(region, enablement);
    spend(step, { scope: region.scope, credit: enablement.credit, past: enablement.past });
  });
}

/** A message that finds no such enablement has crossed with the withdrawal that answers it. */
function amend(
  step: Step,
  { scope, task, work }: WorkRef,
  phase: Enablement.Phase,
  change: (enablement: Enablement, region: Region) => void,
): void {
  const region = regionAt(step, scope, step.plan.transition(task).region);
  const enablement = region.enablements.find((each) => each.work === work);
  if (enablement?.task !== task || enablement.phase !== phase) return;
  change(enablement, region);
  advance(step, region);
}

function advance(step: Step, region: Region): void {
  const inPhase = (phase: Enablement.Phase): Enablement | undefined =>
    region.enablements.find((each) => each.phase === phase);

  // A cancellation is one step, so the region stands still while withdrawn subnets stop.
  while (!inPhase(STOPPING)) {
    const canceller = inPhase(CANCELLING);
    if (canceller?.result) {
      complete(step, region, canceller, canceller.result);
      if (step.state.isHalted(region.scope)) return;
    }
    reviseOffers(step, region);
    const next = region.enablements.find(({ phase, result }) => phase === CLAIMED || result);
    if (!next) break;
    if (next.result) cancelFor(step, region, next);
    else grant(step, region, next);
  }
  save(step, region);
}

function grant(step: Step, region: Region, claimed: Enablement): void {
  takeTokens(step, region, claimed);
  step.send(step.plan.transition(claimed.task).role, 'grant', refOf(region, claimed));
}

function cancelFor(step: Step, region: Region, canceller: Enablement): void {
  const { clears, withdraws, forgives } = step.plan.transition(canceller.task);
  canceller.phase = CANCELLING;
  if (clears.length + withdraws.length === 0) return;

  for (const token of region.tokens) if (clears.includes(token.place)) spend(step, token);
  region.tokens = region.tokens.filter(({ place }) => !clears.includes(place));
  region.debts = region.debts.filter(
    (debt) => !forgives.some(({ task, place }) => task === debt.task && place === debt.place),
  );
  for (const victim of region.enablements) {
    if (victim === canceller || !hasStarted(victim) || !withdraws.includes(victim.task)) continue;
    withdraw(step, region, victim);
    if (step.plan.transition(victim.task).composite && !victim.result) {
      victim.phase = STOPPING;
    } else {
      forget(region, victim);
      spend(step, { scope: region.scope, credit: victim.credit, past: victim.past });
    }
  }
}

function complete(step: Step, region: Region, enablement: Enablement, result: Result): void {
  const {
    id: task,
    name,
    role,
    outputs,
    counts,
    mutex,
    ends,
  } = step.plan.transition(enablement.task);
  const { scope } = region;
  const { ref, taken, lingers } = result;
  const past = extend(enablement.past, sequence(step, region, enablement, result.past));
  forget(region, enablement);

  if (ends !== null) {
    step.state.regions.put(region);
    const by = { ref, role, past };
    if (ends === 'net') stopScope(step, { scope, status: Status.COMPLETED, by });
    else stopScope(step, { scope: ROOT, status: Status.CANCELLED, by });
    return;
  }
  if (mutex !== null) {
    region.legacies = [...region.legacies.filter((each) => each.mutex !== mutex), { mutex, past }];
  }

  const flows = taken.flatMap((index) => outputs[index] ?? []);
  const shares = divide(enablement.credit, Math.max(flows.length, 1) + Number(lingers));
  const nextShare = (): string => shares.pop() ?? NOTHING;
  step.send(role, 'accept', { ref, credit: lingers ? nextShare() : null });
  if (flows.length === 0) spend(step, { scope, credit: nextShare(), past });

  const expects = counts ? [...enablement.expects, flows.length] : enablement.expects;
  for (const flow of flows) {
    const token = {
      scope,
      place: flow.place,
      task,
      work: ref.work,
      past,
      credit: nextShare(),
      expects,
    };
    if (flow.holder !== null && !step.isMine(flow.holder)) {
      const party = step.plan.orgOf(flow.holder);
      step.record(Event.Kind.HANDED_OFF, { task: name, party, detail: flow.target });
    }
    emit(step, flow, token, region);
  }
}

function save(step: Step, region: Region): void {
  const before = region.holds;
  region.holds = mutexesHeld(step, region);
  scheduleParking(step, region);
  const { tokens, enablements, debts, legacies } = region;
  const isEmpty = tokens.length + enablements.length + debts.length + legacies.length === 0;
  if (isEmpty) step.state.regions.delete(region.id);
  else step.state.regions.put(region);

  const released = before.filter((mutex) => !region.holds.includes(mutex));
  const seized = region.holds.filter((mutex) => !before.includes(mutex));
  reconsider(step, [...released, ...seized]);
}

/** Lets the regions that wait for these mutexes, in any scope, see that they have changed hands. */
export function reconsider(step: Step, mutexes: number[]): void {
  for (const mutex of mutexes) {
    for (const region of step.state.regions.inGroup(`wants ${mutex}`)) {
      if (step.state.regions.get(region.id) === region) advance(step, region);
    }
  }
}
