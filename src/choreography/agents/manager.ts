/**
 * The manager agent: it holds the tokens of a region, and alone decides what starts, what counts
 * as completed and what is cancelled there. Messages only note facts; `advance` acts on them.
 */
import {
  type Clock,
  Enablement,
  type Region,
  type Result,
  type Token,
  type Withdrawn,
  type WorkRef,
} from '#proto';
import { inDebt } from '../case/past.js';
import type { Step } from '../step.js';
import { dueClock, reviseClocks } from './deadlines.js';
import { cancelFor, complete, fireDeadline } from './firing.js';
import { mutexesHeld, reviseOffers, takeTokens } from './offers.js';
import { reportIfParked, scheduleParking } from './parking.js';
import { deposit, forget, refOf, regionAt, spend } from './region.js';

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

export function receiveWithdrawn(step: Step, { ref, indebted }: Withdrawn): void {
  amend(step, ref, STOPPING, (enablement, region) => {
    const { work, credit, past } = enablement;
    forget(region, enablement);
    region.leaving = region.leaving.filter((other) => other !== enablement);
    spend(step, { scope: region.scope, work, credit, past: indebted ? inDebt(past) : past });
  });
}

export function wakeRegion(step: Step, region: Region): void {
  reportIfParked(step, region);
  if (region.clocks.length > 0) advance(step, region);
  else store(step, region);
}

/** A message that finds no such enablement has crossed with the withdrawal that answers it. */
function amend(
  step: Step,
  { scope, task, work }: WorkRef,
  phase: Enablement.Phase,
  change: (enablement: Enablement, region: Region) => void,
): void {
  const region = regionAt(step, scope, step.plan.transition(task).region);
  const isMeant = (each: Enablement): boolean => each.work === work;
  const enablement = region.enablements.find(isMeant) ?? region.leaving.find(isMeant);
  if (enablement?.task !== task || enablement.phase !== phase) return;
  change(enablement, region);
  advance(step, region);
}

export function advance(step: Step, region: Region): void {
  while (!isFrozen(region)) {
    const canceller = region.enablements.find(({ phase }) => phase === CANCELLING);
    if (canceller?.result) {
      complete(step, region, canceller, canceller.result);
      if (step.state.isHalted(region.scope)) return;
    }
    reviseOffers(step, region);
    reviseClocks(step, region);
    const next = region.enablements.find(({ phase, result }) => phase === CLAIMED || result);
    const clock = dueClock(step, region);
    if (next?.result) cancelFor(step, region, next);
    else if (clock) fireDeadline(step, region, clock);
    else if (next) grant(step, region, next);
    else break;
  }
  save(step, region);
}

/** A cancellation is one step, so the region stands still while withdrawn subnets stop. */
function isFrozen({ enablements }: Region): boolean {
  return enablements.some(({ phase }) => phase === STOPPING);
}

function grant(step: Step, region: Region, claimed: Enablement): void {
  takeTokens(step, region, claimed);
  step.send(step.plan.transition(claimed.task).role, 'grant', refOf(region, claimed));
}

function save(step: Step, region: Region): void {
  const before = region.holds;
  region.holds = mutexesHeld(step, region);
  region.since = step.now;
  scheduleParking(step, region);
  store(step, region);
  if (before.length + region.holds.length === 0) return;
  const released = before.filter((mutex) => !region.holds.includes(mutex));
  const seized = region.holds.filter((mutex) => !before.includes(mutex));
  reconsider(step, [...released, ...seized]);
}

export function store(step: Step, region: Region): void {
  const { tokens, enablements, debts, legacies, leaving, clocks, parkAt } = region;
  const isStill = step.state.isPaused || isFrozen(region);
  region.dueAt = isStill ? null : clocks.reduce(earlier, parkAt);
  const isEmpty =
    tokens.length + enablements.length + debts.length + legacies.length + leaving.length === 0;
  if (isEmpty) step.state.regions.delete(region.id);
  else step.state.regions.put(region);
}

function earlier(time: number | null, { dueAt }: Clock): number | null {
  return time === null || dueAt === null ? (time ?? dueAt) : Math.min(time, dueAt);
}

/** Lets the regions that wait for these mutexes, in any scope, see that they have changed hands. */
export function reconsider(step: Step, mutexes: number[]): void {
  for (const mutex of mutexes) advanceAll(step, step.state.regions.inGroup(`wants ${mutex}`));
}

/** One of them may stop the scope of another. */
export function advanceAll(step: Step, regions: readonly Region[]): void {
  for (const region of regions)
    if (step.state.regions.get(region.id) === region) advance(step, region);
}
