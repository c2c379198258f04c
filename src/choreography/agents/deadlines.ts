/** A task's deadline runs at its manager, by that one clock, from when its join is satisfied. */
import type { Clock, Due, Past, Region, Token, Transition } from '#proto';
import { messageOf } from '../../api/errors.js';
import { missingValue, parseTime, readFields } from '../case/data.js';
import { digest } from '../case/ids.js';
import { merge } from '../case/past.js';
import type { Step } from '../step.js';
import { raiseIncident, resolveIncident } from './incidents.js';
import { hasStarted, tokenId } from './region.js';

export function startClock(
  region: Region,
  { id: task, deadline }: Transition,
  tokens: Token[],
): void {
  if (!deadline) return;
  const takes = tokens.map(tokenId);
  if (clockOn(region, task, takes)) return;
  const past = merge(tokens.map((token) => token.past));
  region.clocks.push({ task, takes, work: null, past, dueAt: null, firings: 0 });
}

/** The clock of a task that has yet to take these tokens. */
export function clockOn(region: Region, task: number, takes: string[]): Clock | undefined {
  return region.clocks.find(
    (clock) =>
      clock.task === task && clock.work === null && clock.takes.some((id) => takes.includes(id)),
  );
}

/** Stops the clocks whose work or tokens are gone, and sets those whose time can now be known. */
export function reviseClocks(step: Step, region: Region): void {
  if (region.clocks.length === 0) return;
  const present = new Set(region.tokens.map(tokenId));
  region.clocks = region.clocks.filter((clock) => {
    const runs =
      clock.work === null
        ? clock.takes.every((id) => present.has(id))
        : region.enablements.some((each) => each.work === clock.work && hasStarted(each));
    if (!runs) resolveIncident(step, incidentOf(region, clock));
    else if (clock.dueAt === null && clock.firings === 0) setClock(step, region, clock);
    return runs;
  });
}

export function dueClock(step: Step, { clocks }: Region): Clock | undefined {
  return step.state.isPaused
    ? undefined
    : clocks.find(({ dueAt }) => dueAt !== null && dueAt <= step.now);
}

function setClock(step: Step, region: Region, clock: Clock): void {
  const { name, deadline } = step.plan.transition(clock.task);
  if (!deadline || missingValue(step, clock.past, deadline.due.needs)) return;
  const id = incidentOf(region, clock);
  try {
    clock.dueAt = instantOf(step, deadline.due, clock.past);
    resolveIncident(step, id);
  } catch (error) {
    const role = step.plan.managerOfRegion(region.region);
    const message = `Its deadline cannot be computed: ${messageOf(error)}`;
    raiseIncident(step, { id, scope: region.scope, role, task: name, message });
  }
}

/** Throws if the expression fails, or gives no instant. */
export function instantOf(step: Step, { afterMs, at, needs }: Due, past: Past): number {
  if (at === null) return step.now + (afterMs ?? 0);
  const fields = new Map(Object.entries(readFields(step, past, needs)));
  return parseTime(step.plan.expression(at).evaluate(fields));
}

function incidentOf({ scope }: Region, { task, takes }: Clock): string {
  return digest(`${scope} ${task} ${takes.join()} deadline`);
}
