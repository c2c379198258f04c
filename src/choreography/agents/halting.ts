/**
 * Stops a whole scope without a region. The canceller tells every participant; each stops at once
 * and confirms to the scope's manager, who picks the first of rival endings. That ending takes
 * effect when all have confirmed.
 */
import {
  Event,
  type Halt,
  type Past,
  type Presence,
  Recall,
  Status,
  type Stop,
  type Stopped,
  Work,
} from '#proto';
import { WHOLE } from '../case/credit.js';
import { inDebt, merge, NO_PAST } from '../case/past.js';
import { callerOf, isBrood, netOf, openCallerOf, ROOT, type Scope } from '../case/scope.js';
import { UNCONFIRMED } from '../case/tables.js';
import { abortProcedure } from '../operations/procedures.js';
import type { Step } from '../step.js';
import { endAfterUndo } from './enacter.js';
import { resolveIncident } from './incidents.js';
import { reconsider } from './manager.js';
import { hasStarted, withdraw } from './region.js';
import { endRun, runOf } from './runs.js';
import { noteBroodStopped } from './subnets.js';
import { discard } from './work.js';

export function stopScope(step: Step, stop: Stop): void {
  for (const org of step.plan.orgsIn(netOf(stop.scope))) {
    if (org !== step.org) step.sendToOrg(org, 'stop', stop);
  }
  receiveStop(step, stop);
}

export function receiveStop(step: Step, stop: Stop): void {
  const { scope, by } = stop;
  const isFirst = !step.state.isHalted(scope);
  if (step.isMine(step.plan.managerOf(scope))) {
    if (isFirst) step.state.halts.put(Object.assign(haltOf(step, scope), { stop }));
    else if (by) step.send(by.role, 'withdraw', by.ref);
  }
  if (!isFirst) return;
  if (scope === ROOT && stop.end.status !== Status.COMPLETED) step.record(Event.Kind.STOPPED);
  step.state.presences.put(Object.assign(presenceIn(step, scope), { halted: true }));
  clearScope(step, scope);
}

/** Stops a scope that no other organization is at work in, so that nobody need confirm. */
export function stopLocally(step: Step, scope: Scope): void {
  // Halted, because messages between this organization's own agents may still be on their way.
  step.state.presences.put(
    Object.assign(presenceIn(step, scope), { halted: true, confirmed: true }),
  );
  clearScope(step, scope);
}

/** Drops all that is here of a scope, but for undo tasks and work that is owed an answer. */
export function clearScope(step: Step, scope: Scope): void {
  const { regions, work, runs, halts, presences, incidents } = step.state;
  const released = [];
  for (const region of regions.within(scope)) {
    // Its result may be on the way, and the task agent will wait for a verdict.
    for (const running of region.enablements.filter(hasStarted)) withdraw(step, region, running);
    released.push(...region.holds);
    regions.delete(region.id);
  }
  for (const each of work.within(scope))
    if (!awaitsAnswer(each) && !each.undoes) discard(step, each);
  for (const { id } of runs.within(scope)) runs.delete(id);
  for (const { id, stop } of halts.within(scope)) {
    if (id === scope) continue;
    if (stop?.by) step.send(stop.by.role, 'withdraw', stop.by.ref);
    halts.delete(id);
  }
  for (const { id } of presences.within(scope)) if (id !== scope) presences.delete(id);
  for (const { id, message } of incidents.within(scope)) {
    if (message && !work.get(id)) resolveIncident(step, id);
  }
  if (scope === ROOT) abortProcedure(step, 'the case is ending');
  reconsider(step, released);
}

function awaitsAnswer({ state }: Work): boolean {
  return state === Work.State.REPORTED || state === Work.State.ADDING;
}

/** A participant confirms once it knows, of all its work there, whether that has counted. */
export function confirmHalts(step: Step): void {
  for (const presence of step.state.presences.inGroup(UNCONFIRMED)) {
    const { id: scope } = presence;
    const isExempt = (work: Work): boolean => {
      const { ends } = step.plan.task(work.task);
      const isCanceller = ends !== null && work.error === null;
      return !!work.undoes || (isCanceller && scope === (ends === 'case' ? ROOT : work.scope));
    };
    if (!step.state.work.within(scope).every(isExempt)) continue;
    // The tokens that would have told the case's end of an undo are gone with the scope.
    const written = step.plan.hasUndo ? inDebt(withMarksOf(step, presence)) : presence.written;
    presence.confirmed = true;
    step.state.presences.put(presence);
    step.send(step.plan.managerOf(scope), 'stopped', { scope, written });
  }
}

/** What follows a stopped scope comes after the undoable work that was completed in it. */
function withMarksOf({ state }: Step, { id, written }: Presence): Past {
  const effects = id === ROOT ? [] : state.effects.within(id);
  const marks = effects
    .filter((effect) => state.hasCounted(effect.id))
    .map((effect) => ({ work: effect.id, task: null }));
  return merge([written ?? NO_PAST, { ...NO_PAST, marks }]);
}

export function receiveStopped(step: Step, { scope, written }: Stopped, from: string): void {
  // A confirmation can overtake the notice that caused it, but not outlive the scope around it.
  // A brood is stopped by its own manager, so without a halt there, a rollback has removed it.
  if (!step.state.halts.get(scope) && (isBrood(scope) || step.state.isHalted(scope))) return;
  const halt = haltOf(step, scope);
  halt.confirmed.push(from);
  if (written) halt.written = merge([written, halt.written ?? written]);
  step.state.halts.put(halt);

  const orgs = [...step.plan.orgsIn(netOf(scope))];
  if (halt.stop && orgs.every((org) => halt.confirmed.includes(org)))
    takeEffect(step, halt, halt.stop);
}

function takeEffect(step: Step, { id: scope, written }: Halt, { end, by }: Stop): void {
  step.state.halts.delete(scope);
  // The canceller may have items to add, and its instance must not end before they have arrived.
  const credit = by && openCallerOf(scope) ? WHOLE : null;
  if (by) step.send(by.role, 'accept', { ref: by.ref, credit });
  const past = merge([by?.past ?? [], written ?? []].flat());
  if (isBrood(scope)) noteBroodStopped(step, callerOf(scope)?.work ?? '', past);
  else if (end.status !== Status.COMPLETED) endAfterUndo(step, Recall.Kind.ALL, end);
  else if (credit !== null) step.state.runs.put(runOf(scope, credit, past));
  else endRun(step, scope, past);
}

function haltOf(step: Step, id: Scope): Halt {
  return (
    step.state.halts.get(id) ?? { id, stop: null, confirmed: [], written: null, since: step.now }
  );
}

export function presenceIn(step: Step, id: Scope): Presence {
  return step.state.presences.get(id) ?? { id, halted: false, confirmed: false, written: null };
}
