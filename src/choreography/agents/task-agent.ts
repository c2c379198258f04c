/** The task agent takes one piece of work from its manager's offer to a worker's hands. */
import { Event, type Offer, type Task, Work, type WorkRef } from '#proto';
import { missingValue, sizeOfFields } from '../case/data.js';
import { callerOf } from '../case/scope.js';
import { assign } from '../operations/duties.js';
import { divert } from '../operations/moving.js';
import type { Step } from '../step.js';
import { unwind } from '../undo/rounds.js';
import { workItem } from '../views.js';
import { hasRunTooOften } from './cycles.js';
import { endInError } from './errors.js';
import { conclude } from './results.js';
import { beginBrood, prepareBrood, runsOf, withdrawBrood } from './subnets.js';
import {
  discard,
  fail,
  isHeld,
  itemId,
  move,
  mustWait,
  newWork,
  note,
  ON_RESTART,
  refTo,
} from './work.js';

const { PREPARING, TIMING, QUEUED, OFFERED, CLAIMING, LEASED, BACKING_OFF, CONCLUDING, RESERVED } =
  Work.State;

/** Work that keeps killing its worker would otherwise go round unseen. It stays on offer. */
const LEASES_BEFORE_INCIDENT = 20;

export function receiveOffer(step: Step, { ref, past }: Offer): void {
  const { scope, work: id } = ref;
  if (step.state.work.get(id) || step.state.endings.has(id)) return;
  const task = step.plan.task(ref.task);
  const work = newWork(step, id, scope, task, past);
  if (task.instance) work.started = parentOf(step, scope)?.started === true;
  divert(step, work);
  if (task.afterMs === null || work.intervention) prepare(step, work);
  else move(step, work, TIMING, step.now + task.afterMs);
}

/** Goes on with work that waited for a value, was held, or is retried by an operator. */
export function resume(step: Step, work: Work): void {
  if (work.state === CONCLUDING) conclude(step, work);
  else if (work.state === PREPARING || work.state === BACKING_OFF) prepare(step, work);
}

export function wakeWork(step: Step, work: Work): void {
  if (work.state === QUEUED && !isHeld(step, work)) {
    endInError(
      step,
      work,
      'RESOURCE_LATE',
      `it has waited too long for ${work.resources.join(' and ')}`,
    );
  } else if (work.state !== LEASED) {
    prepare(step, work);
  } else {
    const { attempts, leaseMs } = work;
    if (attempts % LEASES_BEFORE_INCIDENT === 0)
      fail(step, work, `It was claimed ${attempts} times, with no result.`);
    release(step, work, leaseMs === null ? 'the daemon restarted' : 'the lease ran out');
  }
}

/** Takes the work as far towards its start as it can go now. */
export function prepare(step: Step, work: Work): void {
  const task = step.plan.task(work.task);
  work.unrouted = null;
  if (isHeld(step, work)) move(step, work, PREPARING);
  else if (work.intervention || work.error !== null) start(step, work);
  else if (hasRunTooOften(step, work, task)) move(step, work, PREPARING);
  else if (task.undoes && !work.unwound) unwind(step, work, task.undoes);
  else if (!task.work && !task.call) start(step, work);
  else if (mustWait(step, work, PREPARING, missingValue(step, work.past, task.needs))) return;
  else if (task.call) prepareBrood(step, work, task.call);
  else queue(step, work, task);
}

/** All its resources are asked for at once, so that no two tasks can each hold what the other lacks. */
function queue(step: Step, work: Work, { name }: Task): void {
  const { needs, waitAtMostMs } = step.policyFor(name);
  const denied = needs.find((resource) => step.around.workshop.capacityOf(resource) === 0);
  if (denied !== undefined) {
    endInError(step, work, 'RESOURCE_DENIED', `there is no ${denied}`);
  } else if (needs.length === 0) {
    offer(step, work);
  } else {
    work.resources = needs;
    move(step, work, QUEUED, waitAtMostMs === undefined ? null : step.now + waitAtMostMs);
    note(step, work, Event.Kind.QUEUED, needs.join(', '));
  }
}

/** The work's turn has come. Its policy may have changed while it waited. */
export function allot(step: Step, work: Work): void {
  if (work.state !== QUEUED && work.state !== RESERVED) return;
  const isClosed = work.resources.some(
    (resource) => step.around.workshop.capacityOf(resource) === 0,
  );
  if (isHeld(step, work)) {
    move(step, work, RESERVED);
  } else if (isClosed) {
    move(step, work, PREPARING);
    prepare(step, work);
  } else {
    offer(step, work);
  }
}

function offer(step: Step, work: Work): void {
  const { name } = step.plan.task(work.task);
  const isNew = work.attempts === 0 && (work.state !== RESERVED || work.resources.length > 0);
  move(step, work, OFFERED);
  if (step.around.workshop.takes(step.plan.schema, name)) {
    claim(step, work, null);
    return;
  }
  if (isNew) note(step, work, Event.Kind.OFFERED);
  if (step.policyFor(name).responsible.length > 0) assign(step, work.id, name);
  // A contested task must first win its tokens, and an idle worker could not wait for that.
  if (work.started) step.newOffers.push(work);
}

/** At the end of a turn, so that no worker gets what a later input of that turn has taken back. */
export function serveIdleWorkers(step: Step): void {
  const { state, plan, around } = step;
  for (const work of step.newOffers) {
    if (state.work.get(work.id) !== work || work.state !== OFFERED || isHeld(step, work)) continue;
    const { name: task, reads } = plan.task(work.task);
    const bytes = sizeOfFields(step, work.past, reads);
    const id = itemId(step, work);
    const leaseMs = around.workshop.leaseFor({ id, schema: plan.schema, task, bytes });
    if (leaseMs !== undefined) claim(step, work, leaseMs);
  }
}

/** Without a lease, the claim is a handler's in this daemon. */
export function claim(step: Step, work: Work, leaseMs: number | null): void {
  work.leaseMs = leaseMs;
  start(step, work);
}

/** Begins the work, after asking its manager if something else might take its tokens. */
export function start(step: Step, work: Work): void {
  if (work.started) {
    begin(step, work);
    return;
  }
  move(step, work, CLAIMING);
  const claimant = step.plan.task(work.task).instance ? parentOf(step, work.scope) : work;
  if (claimant) step.send(step.plan.task(claimant.task).manager, 'claim', refTo(claimant));
}

export function receiveGrant(step: Step, ref: WorkRef): void {
  const granted = step.state.work.get(ref.work);
  if (!granted || granted.started) return;
  const instances = granted.brood ? step.state.work.within(runsOf(step, granted)) : [];
  for (const work of [granted, ...instances]) {
    work.started = true;
    step.state.work.put(work);
    if (work.state === CLAIMING) begin(step, work);
  }
}

function begin(step: Step, work: Work): void {
  const task = step.plan.task(work.task);
  if (work.intervention || work.error !== null) conclude(step, work);
  else if (task.work) lease(step, work, task);
  else if (task.call) beginBrood(step, work);
  else conclude(step, work);
}

function lease(step: Step, work: Work, task: Task): void {
  const toHandler = work.leaseMs === null;
  work.attempts++;
  move(step, work, LEASED, work.leaseMs === null ? ON_RESTART : step.now + work.leaseMs);
  note(step, work, Event.Kind.CLAIMED);
  const item = Object.assign(workItem(step, work), { attempt: work.attempts });
  if (toHandler && step.replayable && task.replayable) step.earlyWork.push(item);
  else step.notices.push({ kind: 'granted', item, toHandler });
}

/** It keeps its resources, as it would have to queue for them again. */
export function release(step: Step, work: Work, reason: string): void {
  if (work.state !== LEASED) return;
  note(step, work, Event.Kind.RELEASED, reason);
  if (isHeld(step, work)) move(step, work, PREPARING);
  else offer(step, work);
}

export function receiveWithdraw(step: Step, ref: WorkRef): void {
  const work = step.state.work.get(ref.work);
  if (work?.brood && withdrawBrood(step, work) === 'stopping') return;
  if (work) discard(step, work);
  const { call, manager } = step.plan.task(ref.task);
  const indebted = work?.past.indebted === true;
  if (call && !step.state.isHalted(ref.scope)) step.send(manager, 'withdrawn', { ref, indebted });
}

function parentOf(step: Step, scope: string): Work | undefined {
  return step.state.work.get(callerOf(scope)?.work ?? '');
}
