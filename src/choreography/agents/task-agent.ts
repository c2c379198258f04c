/** The task agent takes one piece of work from its manager's offer to a worker's hands. */
import { Event, type Offer, Work, type WorkRef } from '#proto';
import { callerOf } from '../case/scope.js';
import type { Step } from '../step.js';
import { workItem } from '../views.js';
import { conclude } from './results.js';
import { beginBrood, prepareBrood, runsOf, withdrawBrood } from './subnets.js';
import { discard, fail, move, mustWait, note, ON_RESTART, refTo } from './work.js';

const { PREPARING, TIMING, OFFERED, CLAIMING, LEASED, BACKING_OFF, CONCLUDING } = Work.State;

export function receiveOffer(step: Step, { ref, past }: Offer): void {
  const { scope, work: id } = ref;
  if (step.state.work.get(id) || step.state.outcomes.has(id)) return;
  const task = step.plan.task(ref.task);
  const work: Work = {
    id,
    scope,
    task: task.id,
    state: PREPARING,
    past,
    started: task.instance ? parentOf(step, scope)?.started === true : !task.contested,
    attempts: 0,
    faults: 0,
    dueAt: null,
    leaseMs: null,
    awaits: null,
    more: [],
    brood: null,
    credit: null,
  };
  if (task.afterMs === null) prepare(step, work);
  else move(step, work, TIMING, step.now + task.afterMs);
}

/** Goes on with work that waited for a value, or that an operator retries. */
export function resume(step: Step, work: Work): void {
  if (work.state === PREPARING) prepare(step, work);
  else if (work.state === CONCLUDING) conclude(step, work);
  else if (work.state === BACKING_OFF) offer(step, work);
}

export function wakeWork(step: Step, work: Work): void {
  if (work.state === TIMING) start(step, work);
  else if (work.state === BACKING_OFF) offer(step, work);
  else release(step, work, work.leaseMs === null ? 'the daemon restarted' : 'the lease ran out');
}

function prepare(step: Step, work: Work): void {
  const task = step.plan.task(work.task);
  if (!task.work && !task.call) start(step, work);
  else if (mustWait(step, work, PREPARING, task.needs)) return;
  else if (task.call) prepareBrood(step, work, task.call);
  else offer(step, work);
}

function offer(step: Step, work: Work): void {
  move(step, work, OFFERED);
  if (work.attempts === 0) note(step, work, Event.Kind.OFFERED);
  if (step.workshop.takes(step.plan.schema, step.plan.task(work.task).name))
    claim(step, work, null);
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
  if (task.work) lease(step, work);
  else if (task.call) beginBrood(step, work);
  else conclude(step, work);
}

function lease(step: Step, work: Work): void {
  const toHandler = work.leaseMs === null;
  work.attempts++;
  move(step, work, LEASED, work.leaseMs === null ? ON_RESTART : step.now + work.leaseMs);
  note(step, work, Event.Kind.CLAIMED);
  const item = { ...workItem(step, work), attempt: work.attempts };
  const isEarly = toHandler && step.replayable && step.plan.task(work.task).replayable;
  if (isEarly) step.earlyWork.push(item);
  else step.notices.push({ kind: 'granted', item, toHandler });
}

export function release(step: Step, work: Work, reason: string): void {
  if (work.state !== LEASED) return;
  note(step, work, Event.Kind.RELEASED, reason);
  offer(step, work);
}

/** A handler has thrown, or returned what the task cannot write. */
export function fault(step: Step, work: Work, message: string): void {
  if (work.state !== LEASED) return;
  const { attempts, firstDelayMs } = step.workshop.retry;
  note(step, work, Event.Kind.FAULTED, message);
  if (++work.faults < attempts) {
    move(step, work, BACKING_OFF, step.now + firstDelayMs * 2 ** (work.faults - 1));
  } else {
    move(step, work, BACKING_OFF);
    fail(step, work, `The handler failed ${work.faults} times, last with: ${message}`);
  }
}

export function receiveWithdraw(step: Step, ref: WorkRef): void {
  const work = step.state.work.get(ref.work);
  if (work?.brood && withdrawBrood(step, work) === 'stopping') return;
  if (work) discard(step, work);
  const { call, manager } = step.plan.task(ref.task);
  if (call && !step.state.isHalted(ref.scope)) step.send(manager, 'withdrawn', ref);
}

function parentOf(step: Step, scope: string): Work | undefined {
  return step.state.work.get(callerOf(scope)?.work ?? '');
}
