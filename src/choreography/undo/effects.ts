/** An organization's own work that can be undone. It is undone once, whoever asks and how often. */
import {
  type Compensated,
  type Compensation,
  Effect,
  Event,
  type Mark,
  type Task,
  type UndoRef,
  Work,
} from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Completion } from '../../api/types.js';
import { pastAfterSet } from '../agents/expressions.js';
import { publicationsOf, takeOutput } from '../agents/results.js';
import { prepare } from '../agents/task-agent.js';
import { newWork, note, remove, tell } from '../agents/work.js';
import { digest, valueId } from '../case/ids.js';
import { only, SUPPLIED, versionOf, writerOf } from '../case/past.js';
import { ROOT } from '../case/scope.js';
import type { Step } from '../step.js';

const { STANDING, SETTLING, UNDOING, UNDONE } = Effect.State;
const { LEASED, BACKING_OFF, CONCLUDING, REPORTED } = Work.State;

/** Undoable work stands for all before it, but the latest run of a task in some `undoes` stays known. */
export function marksAfter(work: Work, task: Task): Mark[] {
  const { marks } = work.past;
  if (!task.undo || !hasEffect(work)) return marks;
  const kept = marks.filter((mark) => mark.task !== null && mark.task !== task.id);
  return [...kept, { work: work.id, task: task.undo.askers.length > 0 ? task.id : null }];
}

export function recordEffect(step: Step, work: Work, task: Task): void {
  const isFinal = task.final && work.error === null && !work.intervention?.skipped;
  if (!isFinal && !(task.undo && hasEffect(work))) return;
  const effect = effectOf(step, work, work.intervention?.skipped ? 'unknown' : 'done');
  effect.past = pastAfterSet(work, task);
  step.state.effects.put(effect);
}

/** Work that ends in an error has none. Nor has skipped work, unless somebody had been at it. */
function hasEffect({ intervention, attempts, error }: Work): boolean {
  return intervention?.skipped ? attempts > 0 : error === null;
}

/** Withdrawn work may have had its effect all the same. It is undone once nobody is at it. */
export function abandon(step: Step, work: Work): void {
  const hasResult =
    (work.state === CONCLUDING || work.state === REPORTED) && !work.intervention?.skipped;
  if (!step.plan.task(work.task).undo || !(work.attempts > 0 || (hasResult && work.error === null)))
    return;
  const hasFailed = work.error !== null || (work.state === BACKING_OFF && !work.inDoubt);
  const effect = effectOf(step, work, hasFailed ? 'failed' : hasResult ? 'done' : 'unknown');
  if (work.state === LEASED)
    step.state.effects.put({ ...effect, state: SETTLING, dueAt: work.dueAt });
  else beginUndo(step, effect);
}

/** The worker of withdrawn work has reported, or with no report, has run out of time. */
export function settleEffect(step: Step, effect: Effect, report?: Completion | 'fault'): void {
  if (effect.state !== SETTLING) return;
  if (report) effect.outcome = report === 'fault' || report.error ? 'failed' : 'done';
  if (typeof report === 'object' && !report.error) {
    const late = newWork(step, effect.id, effect.scope, step.plan.task(effect.task), effect.past);
    try {
      takeOutput(step, late, { output: report.output });
      effect.past = late.past;
    } catch (error) {
      // The work was done, though what it gave cannot be used.
      if (!(error instanceof TuttiError)) throw error;
    }
  }
  beginUndo(step, effect);
}

export function receiveUndo(step: Step, { round, deed }: UndoRef, from: string): void {
  const effect = step.state.effects.get(deed);
  if (!effect || effect.state === UNDONE) {
    step.sendToOrg(from, 'undone', { round, deed });
    return;
  }
  // Once the case is ending, only its initiator's order holds.
  const isOverruled = step.state.isHalted(ROOT) && !step.plan.holds(from, step.plan.initiator);
  if (isOverruled) return;
  effect.waiters.push({ org: from, round });
  step.state.effects.put(effect);
  if (effect.state === STANDING) beginUndo(step, effect);
}

function beginUndo(step: Step, effect: Effect): void {
  const task = step.plan.task(effect.task);
  if (!task.undo) return;
  const { task: undoTask, role, reads } = task.undo;
  step.state.effects.put(Object.assign(effect, { state: UNDOING, dueAt: null, since: step.now }));

  const isSeen = (field: number): boolean => step.isMine(role) || reads.includes(field);
  const isOwn = (field: number): boolean => writerOf(effect.past, field) === effect.id;
  const written = publicationsOf(task)
    .map(({ field }) => field)
    .filter((field) => isSeen(field) && isOwn(field));
  for (const field of written) {
    // A result that came too late has not been published.
    const value = step.state.values.get(valueId(field, effect.id));
    if (value) step.publish(value, [role]);
  }
  const output = task.work
    ? written.filter((field) => task.writes.some((each) => each.field === field))
    : [];
  // What an operator has supplied stays here, so an undo elsewhere would wait for it in vain.
  const canHave = (field: number): boolean =>
    step.isMine(role) || versionOf(effect.past, field)?.clock !== SUPPLIED;
  const past = only(effect.past, [...reads, ...output].filter(canHave));
  const { id: deed, outcome } = effect;
  step.send(role, 'compensate', { deed, task: undoTask, role: task.role, past, outcome, output });
}

export function receiveCompensation(step: Step, undoes: Compensation): void {
  const id = digest(`undo ${undoes.deed}`);
  if (step.state.work.get(id) || step.state.endings.has(id)) return;
  const work = newWork(step, id, ROOT, step.plan.task(undoes.task), undoes.past);
  work.undoes = undoes;
  prepare(step, work);
}

export function finishUndo(step: Step, work: Work, { deed, role }: Compensation): void {
  const skipped = work.intervention?.skipped === true;
  note(step, work, skipped ? Event.Kind.SKIPPED : Event.Kind.COMPLETED);
  tell(step, work, skipped ? 'withdrawn' : 'accepted');
  remove(step, work);
  step.send(role, 'compensated', { deed });
}

export function receiveCompensated(step: Step, { deed }: Compensated): void {
  const effect = step.state.effects.get(deed);
  if (effect?.state !== UNDOING) return;
  for (const { org, round } of effect.waiters.splice(0))
    step.sendToOrg(org, 'undone', { round, deed });
  step.state.effects.put(Object.assign(effect, { state: UNDONE }));
  step.record(Event.Kind.UNDONE, { task: step.plan.task(effect.task).name, work: deed });
}

export function isOwed({ state }: Effect): boolean {
  return state === SETTLING || state === UNDOING;
}

function effectOf(step: Step, { id, scope, task, past, attempts }: Work, outcome: string): Effect {
  return {
    id,
    scope,
    task,
    state: STANDING,
    past,
    outcome,
    dueAt: null,
    waiters: [],
    since: step.now,
    attempts,
  };
}
