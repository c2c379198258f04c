/** What goes wrong in a piece of work: faults, which are retried, and business errors, which are routed. */
import { type Escalation, Event, Work } from '#proto';
import { digest } from '../case/ids.js';
import { callerOf, netOf } from '../case/scope.js';
import type { Step } from '../step.js';
import type { Mishap } from '../turn.js';
import { marksAfter } from '../undo/effects.js';
import { conclude, recordFailure, report } from './results.js';
import { stopBrood } from './subnets.js';
import { start } from './task-agent.js';
import { fail, move, note, tell } from './work.js';

const { LEASED, BACKING_OFF, DELEGATED, TRIMMING, ESCALATED } = Work.State;

export function fault(step: Step, work: Work, mishap: Mishap): void {
  if (work.state !== LEASED) return;
  const { message, retryAfterMs = 0, isInDoubt } = mishap;
  if (isInDoubt) work.inDoubt = true;
  const { attempts, firstDelayMs, maxDelayMs } = step.policyFor(step.plan.task(work.task).name);
  note(step, work, Event.Kind.FAULTED, message);
  if (++work.faults >= attempts) {
    move(step, work, BACKING_OFF);
    fail(step, work, `It failed ${work.faults} times, last with: ${message}`);
    return;
  }
  // Up to a quarter less, so that work which failed together does not come back together.
  const chance =
    Number.parseInt(digest(`${step.state.id} ${work.id} ${work.attempts}`).slice(0, 4), 16) /
    0xffff;
  const delayMs = Math.min(maxDelayMs, firstDelayMs * 2 ** (work.faults - 1)) * (1 - chance / 4);
  move(step, work, BACKING_OFF, step.now + Math.ceil(Math.max(delayMs, retryAfterMs)));
}

/** An error that no flow takes is an incident, and the work can be tried again. */
export function endInError(step: Step, work: Work, code: string, message?: string): void {
  if (isTaken(step, work, code)) {
    work.error = code;
    if (message !== undefined) note(step, work, Event.Kind.FAULTED, `${code}: ${message}`);
    if (work.started) conclude(step, work);
    else start(step, work);
    return;
  }
  work.unrouted = true;
  move(step, work, BACKING_OFF);
  fail(
    step,
    work,
    `No flow takes the error ${code}${message === undefined ? '' : `: ${message}`}.`,
  );
  tell(step, work, 'accepted');
}

/** Takes the task's own flow for the error, or passes the error to the task above. */
export function routeError(step: Step, work: Work, code: string): void {
  const task = step.plan.task(work.task);
  const route = task.errors.findIndex((each) => each.code === code);
  if (route >= 0) {
    const marks = marksAfter(work, task);
    const past = { ...work.past, versions: [], clock: work.past.clock + 1, spin: 0, marks };
    report(step, work, { past, taken: [], lingers: false, error: route });
    return;
  }
  move(step, work, ESCALATED);
  recordFailure(step, work, code);
  tell(step, work, 'accepted');
  step.send(step.plan.managerOf(work.scope), 'escalate', { scope: work.scope, code });
}

/** An error in an instance or subnet is an error of the whole task, whose other runs are stopped. */
export function receiveEscalation(step: Step, { scope, code }: Escalation): void {
  const caller = step.state.work.get(callerOf(scope)?.work ?? '');
  if (!caller) return;
  if (caller.state === DELEGATED && isTaken(step, caller, code)) {
    caller.error = code;
    stopBrood(step, caller, TRIMMING);
  } else {
    fail(step, caller, `No flow takes the error ${code} from its subnet.`);
  }
}

function isTaken(step: Step, work: Work, code: string): boolean {
  if (work.undoes) return false;
  const { errors } = step.plan.task(work.task);
  return (
    errors.some((each) => each.code === code) ||
    step.plan.net(netOf(work.scope)).catches.includes(code)
  );
}
