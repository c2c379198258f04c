/** The task agent's second half: from a worker's output to the manager's verdict. */
import {
  type Accept,
  Event,
  type Past,
  type Publication,
  type Result,
  type Task,
  type Value,
  Work,
  type WorkRef,
} from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Completion } from '../../api/types.js';
import { toJson, ValueError } from '../../schema/json.js';
import { MAX_TASKS } from '../../schema/limits.js';
import { checkSize, encodeFields, validTime } from '../case/data.js';
import { fieldOf, valueId } from '../case/ids.js';
import { merge, NO_PAST, only, runsIn, withWrites, writerOf } from '../case/past.js';
import { openCallerOf } from '../case/scope.js';
import { concat } from '../lists.js';
import type { Step } from '../step.js';
import { finishUndo, marksAfter, recordEffect } from '../undo/effects.js';
import { undoSurplus } from '../undo/rounds.js';
import { countRun } from './cycles.js';
import { endInError, routeError } from './errors.js';
import { attempt, evaluate, missingForExpressions, pastAfterSet } from './expressions.js';
import { presenceIn } from './halting.js';
import { resolveIncident } from './incidents.js';
import { spend } from './region.js';
import { detachBrood } from './subnets.js';
import { isHeld, move, mustWait, refTo, remove, tell } from './work.js';

const { CONCLUDING, REPORTED, ADDING } = Work.State;

/** No chain of routing steps is longer, so more than this many in a row is a cycle. */
const MAX_SPIN = MAX_TASKS;

/** Throws, and changes nothing, if the completion is not one that this work can have. */
export function complete(step: Step, work: Work, completion: Completion): void {
  if (work.attempts === 0) throw new TuttiError('not_claimed', 'Claim the work first.');
  if (work.intervention?.skipped) tell(step, work, 'withdrawn');
  else if (work.state === CONCLUDING) conclude(step, work);
  else if (work.state === REPORTED) return;
  else if (work.unrouted) tell(step, work, 'accepted');
  else if (completion.error)
    endInError(step, work, completion.error.code, completion.error.message);
  else {
    takeOutput(step, work, completion);
    conclude(step, work);
  }
}

/** Throws, and changes nothing, if the output is wrong. */
export function takeOutput(step: Step, work: Work, given: Omit<Completion, 'id'>): void {
  const { name, writes } = step.plan.task(work.task);
  const validAt = validTime(given.validFrom, step.now);
  try {
    const values = encodeFields(step.plan, writes, given.output, { writer: work.id, validAt });
    work.more = encodeItems(work, given.more ?? []);
    store(step, work, values);
  } catch (cause) {
    if (!(cause instanceof ValueError)) throw cause;
    throw new TuttiError('invalid_output', `Wrong output for "${name}": ${cause.message}.`);
  }
  if (validAt !== step.now) work.validAt = validAt;
  resolveIncident(step, work.id);
}

function encodeItems(work: Work, items: unknown[]): string[] {
  if (items.length === 0) return [];
  if (!openCallerOf(work.scope)) throw new ValueError('"more" needs an `each` with `open: true`');
  const encoded = items.map((item) => toJson(item, 'more'));
  checkSize(encoded);
  return encoded;
}

export function store(step: Step, work: Work, values: Value[]): void {
  for (const value of values) step.state.values.put(value);
  work.past = withWrites(
    work.past,
    values.map(({ id }) => fieldOf(id)),
    work.id,
  );
}

/** Works out where the flow goes, and tells the manager. */
export function conclude(step: Step, work: Work): void {
  const task = step.plan.task(work.task);
  step.replayable = false;
  if (work.undoes) {
    finishUndo(step, work, work.undoes);
  } else if (isHeld(step, work)) {
    move(step, work, CONCLUDING);
    if (!task.contested) tell(step, work, 'accepted');
  } else if (work.error !== null) {
    routeError(step, work, work.error);
  } else if (!mustWait(step, work, CONCLUDING, missingForExpressions(step, work, task))) {
    reportBranches(step, work, task);
  }
}

function reportBranches(step: Step, work: Work, task: Task): void {
  const spin = task.work || (task.afterMs ?? 0) > 0 ? 0 : work.past.spin + 1;
  const taken = attempt(step, work, () => {
    if (spin > MAX_SPIN)
      throw new ValueError(`${MAX_SPIN} steps in a row have not waited for anything`);
    return evaluate(step, work, task);
  });
  if (!taken) {
    tell(step, work, 'accepted');
    return;
  }
  const lingers = work.more.length > 0 || leavesRuns(work, task);
  const past = writtenBy(work, task);
  past.spin = spin;
  report(step, work, { past, taken, lingers, error: null });
}

/** Whether runs go on after the task, or have work that is yet to be undone. */
function leavesRuns({ brood }: Work, { call }: Task): boolean {
  return brood !== null && (call?.each?.wait === false || brood.kept.length > 0);
}

export function report(
  step: Step,
  work: Work,
  { past, taken, lingers, error }: Omit<Result, 'ref'>,
): void {
  move(step, work, REPORTED);
  step.send(step.plan.task(work.task).manager, 'result', {
    ref: refTo(work),
    past,
    taken,
    lingers,
    error,
  });
}

/** What a completion adds to the past. */
function writtenBy(work: Work, task: Task): Past {
  const past = only(
    pastAfterSet(work, task),
    publicationsOf(task).map(({ field }) => field),
  );
  past.clock++;
  past.marks = marksAfter(work, task);
  const counts = task.counted && !work.intervention?.skipped;
  past.tallies = counts ? [{ task: task.id, runs: runsIn(work.past, task.id) + 1 }] : [];
  return past;
}

/** Only now does the result count, and only now do its data leave. */
export function receiveAccept(step: Step, { ref, credit }: Accept): void {
  const work = step.state.work.get(ref.work);
  if (work?.state !== REPORTED) return;
  const task = step.plan.task(work.task);
  countRun(step, work, task);
  if (work.error === null) recordCompletion(step, work, task);
  else recordFailure(step, work, work.error);
  recordEffect(step, work, task);
  tell(step, work, work.intervention?.skipped ? 'withdrawn' : 'accepted');
  remove(step, work);

  work.credit = credit;
  const owner = work.more.length > 0 ? openCallerOf(work.scope)?.manager : undefined;
  if (owner !== undefined && credit !== null) {
    move(step, work, ADDING);
    step.send(owner, 'more', { ref, role: task.role, items: work.more });
  } else if (!leavesRuns(work, task)) {
    stopLingering(step, work);
  } else if (credit !== null && !step.state.isHalted(work.scope)) {
    if (work.brood?.kept.length) undoSurplus(step, work, work.brood.kept);
    else detachBrood(step, work);
  }
}

/** It has an outcome, though an empty one, so that a rollback finds it. */
export function recordFailure(step: Step, { id, scope, task }: Work, code: string): void {
  const outcome = { scope, task, versions: [] };
  step.record(Event.Kind.FAILED, {
    task: step.plan.task(task).name,
    work: id,
    detail: code,
    outcome,
  });
}

function recordCompletion(step: Step, work: Work, task: Task): void {
  const written = writtenBy(work, task);
  if (step.plan.net(task.net).endsEarly) {
    const presence = presenceIn(step, work.scope);
    presence.written = merge([presence.written ?? NO_PAST, written]);
    step.state.presences.put(presence);
  }
  let values: string[] = [];
  for (const { field, readers } of publicationsOf(task)) {
    const value = step.state.values.get(valueId(field, work.id));
    // What a subnet returns has gone to its readers already, straight from its writer.
    if (!value || writerOf(written, field) !== work.id || values.includes(value.id)) continue;
    step.publish(value, readers);
    values = concat(values, [value.id]);
  }
  const kind = work.intervention?.skipped ? Event.Kind.SKIPPED : Event.Kind.COMPLETED;
  const outcome = { scope: work.scope, task: task.id, versions: written.versions };
  step.record(kind, { task: task.name, work: work.id, values, outcome, validAt: work.validAt });
}

export function receiveAdded(step: Step, ref: WorkRef): void {
  const work = step.state.work.get(ref.work);
  if (work?.state === ADDING) stopLingering(step, work);
}

/** Gives back the credit that kept the scope open for what followed the completion. */
export function stopLingering(step: Step, { id, scope, credit, past }: Work): void {
  step.state.work.delete(id);
  if (credit !== null) spend(step, { scope, work: id, credit, past: only(past, []) });
}

export function publicationsOf({ writes, sets }: Task): Publication[] {
  return sets.length === 0 ? writes : [...writes, ...sets.map(({ target }) => target)];
}
