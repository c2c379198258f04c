/**
 * Finds tokens that can never move. A region whose tokens only wait says so after a while. Once all
 * outstanding credit is parked, the scope's manager asks again; if nothing has stirred in between,
 * nothing ever will.
 */
import type { Parked, Probe, Region, Run } from '#proto';
import { exceeds, NOTHING, sum } from '../case/credit.js';
import { digest } from '../case/ids.js';
import type { Step } from '../step.js';
import { raiseIncident } from './incidents.js';
import { regionAt, tokenId } from './region.js';

const PARKING_DELAY_MS = 2000;

export function scheduleParking(step: Step, region: Region): void {
  region.parkAt = isIdle(region) ? (region.parkAt ?? step.now + PARKING_DELAY_MS) : null;
}

export function reportIfParked(step: Step, region: Region): void {
  if (region.parkAt === null || region.parkAt > step.now) return;
  region.parkAt = null;
  report(step, region, null);
}

export function receiveProbe(step: Step, { scope, region, number }: Probe): void {
  report(step, regionAt(step, scope, region), number);
}

function isIdle({ tokens, enablements, wants, clocks }: Region): boolean {
  const isTimed = clocks.some(({ dueAt, firings }) => dueAt !== null || firings === 0);
  return (
    enablements.length + wants.length === 0 &&
    !isTimed &&
    tokens.some(({ credit }) => credit !== NOTHING)
  );
}

function report(step: Step, region: Region, probe: number | null): void {
  const { scope, tokens } = region;
  step.send(step.plan.managerOf(scope), 'parked', {
    scope,
    region: region.region,
    role: step.plan.managerOfRegion(region.region),
    credit: isIdle(region) ? sum(tokens.map(({ credit }) => credit)) : NOTHING,
    stamp: digest(tokens.map(tokenId).join()),
    probe,
  });
}

export function receiveParked(step: Step, parked: Parked): void {
  const run = step.state.runs.get(parked.scope);
  if (!run || (parked.probe !== null && parked.probe !== run.probes)) return;
  const earlier = run.parked.find(({ region }) => region === parked.region);
  const unchanged = earlier?.stamp === parked.stamp && earlier.credit === parked.credit;
  const confirms = unchanged && parked.probe !== null;
  run.parked = run.parked.filter((other) => other !== earlier);
  if (parked.credit !== NOTHING) run.parked.push(parked);
  step.state.runs.put(run);

  if (!confirms) probeIfAllParked(step, run);
  else if (isAllParked(run) && run.parked.every(({ probe }) => probe === run.probes)) {
    const roles = [...new Set(run.parked.map(({ role }) => role))].join(' and ');
    raiseIncident(step, {
      id: digest(run.id),
      scope: run.id,
      role: step.plan.managerOf(run.id),
      message: `Nothing is left to do, but tokens wait at a join of ${roles} that can never fire.`,
    });
  }
}

export function probeIfAllParked(step: Step, run: Run): void {
  if (!isAllParked(run)) return;
  const number = ++run.probes;
  for (const parked of run.parked) {
    parked.probe = null;
    step.send(parked.role, 'probe', { scope: run.id, region: parked.region, number });
  }
  step.state.runs.put(run);
}

/** Reports that are out of date can make the sum too large. A probe clears them away. */
function isAllParked({ parked, outstanding }: Run): boolean {
  return parked.length > 0 && !exceeds(outstanding, sum(parked.map(({ credit }) => credit)));
}
