/** What those who hold a piece of work say of it: a result, a fault, or that they need more time. */
import { Work } from '#proto';
import { TuttiError } from '../api/errors.js';
import type { Completion } from '../api/types.js';
import { fault } from './agents/errors.js';
import { complete } from './agents/results.js';
import { move, ON_RESTART } from './agents/work.js';
import type { Plan } from './plan.js';
import type { Step } from './step.js';
import type { WorkCall } from './turn.js';
import { settleEffect } from './undo/effects.js';

export function takeReport(
  step: Step,
  id: string,
  call: WorkCall & { kind: 'complete' | 'fault' },
): void {
  const { state } = step;
  const [work, effect, hasCounted] = [
    state.work.get(id),
    state.effects.get(id),
    state.hasCounted(id),
  ];
  if (call.kind === 'fault' && call.attempt < ((work ?? effect)?.attempts ?? 0)) {
    throw new TuttiError('not_claimed', 'That attempt is over, and the work was claimed again.');
  }
  if (hasCounted !== undefined) {
    // A late result is refused, but it tells what there is to undo.
    if (effect && call.kind === 'complete')
      settleEffect(step, effect, completionOf(step, effect.task, call));
    else if (effect && call.kind === 'fault')
      settleEffect(step, effect, call.isInDoubt ? undefined : 'fault');
    step.notices.push({ kind: hasCounted ? 'accepted' : 'withdrawn', id: call.id });
    return;
  }
  if (!work) throw unknownWork(call.id);
  try {
    if (call.kind === 'fault') fault(step, work, call);
    else complete(step, work, completionOf(step, work.task, call));
  } catch (error) {
    if (call.kind === 'fault' || !call.byHandler || !(error instanceof TuttiError)) throw error;
    const secret = writtenNames(step.plan, work.task).find((name) =>
      call.loose?.secret.includes(name),
    );
    const message = secret ? `"${secret}" was left out, since it holds a secret.` : error.message;
    fault(step, work, { message, isInDoubt: call.loose !== undefined });
  }
}

function completionOf(
  { plan }: Step,
  task: number,
  { completion, loose }: WorkCall & { kind: 'complete' },
): Completion {
  if (!loose) return completion;
  const names = writtenNames(plan, task);
  const output: unknown = completion.output;
  const isMap = typeof output === 'object' && output !== null && !Array.isArray(output);
  if (!isMap && names.length > 0) return completion;
  const taken = names.filter((name) => !loose.secret.includes(name));
  const written = Object.entries(isMap ? output : {}).filter(([name]) => taken.includes(name));
  return { ...completion, output: Object.fromEntries(written) };
}

function writtenNames(plan: Plan, task: number): string[] {
  return plan.task(task).writes.map(({ field }) => plan.field(field).name);
}

/** The service's report can come first, and so can a withdrawal. */
export function defer(
  step: Step,
  id: string,
  { attempt, leaseMs }: WorkCall & { kind: 'defer' },
): void {
  const { state, now } = step;
  const [work, effect] = [state.work.get(id), state.effects.get(id)];
  if (work?.state === Work.State.LEASED && work.attempts === attempt) {
    work.leaseMs = leaseMs;
    move(step, work, work.state, now + leaseMs);
  } else if (effect?.dueAt === ON_RESTART) {
    state.effects.put(Object.assign(effect, { dueAt: now + leaseMs }));
  }
}

export function extend(step: Step, id: string, call: WorkCall & { kind: 'extend' }): void {
  const work = step.state.work.get(id);
  const hasCounted = step.state.hasCounted(id);
  if (hasCounted === false) throw withdrawn();
  if (!work && !hasCounted) throw unknownWork(call.id);
  if (work?.state !== Work.State.LEASED || work.leaseMs === null) {
    throw new TuttiError('not_claimed', 'The work is not under a lease any more.');
  }
  work.leaseMs = call.leaseMs ?? work.leaseMs;
  move(step, work, work.state, step.now + work.leaseMs);
}

export function withdrawn(): TuttiError {
  return new TuttiError('withdrawn', 'The work was withdrawn, so its result does not count.');
}

export function unknownWork(id: string): TuttiError {
  return new TuttiError('not_found', `There is no work item ${JSON.stringify(id)}.`);
}
