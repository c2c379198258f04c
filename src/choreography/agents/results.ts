/** The task agent's second half: from a worker's output to the manager's verdict. */
import {
  type Accept,
  Event,
  type Past,
  type Publication,
  type Task,
  type Value,
  Work,
  type WorkRef,
} from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Completion } from '../../api/types.js';
import { ExpressionError } from '../../schema/expression.js';
import { type Json, toJson, ValueError } from '../../schema/json.js';
import { MAX_TASKS } from '../../schema/limits.js';
import { checkSize, encodeFields, encodeValue, readFields } from '../case/data.js';
import { fieldOf, valueId } from '../case/ids.js';
import { merge, NO_PAST, only, withWrites, writerOf } from '../case/past.js';
import { openCallerOf } from '../case/scope.js';
import type { Step } from '../step.js';
import { presenceIn } from './halting.js';
import { resolveIncident } from './incidents.js';
import { spend } from './region.js';
import { detachBrood } from './subnets.js';
import { fail, itemId, move, mustWait, refTo } from './work.js';

const { BACKING_OFF, CONCLUDING, REPORTED, ADDING } = Work.State;

/** No chain of routing steps is longer, so more than this many in a row is a cycle. */
const MAX_SPIN = MAX_TASKS;

/** Throws, and changes nothing, if the completion is not one that this work can have. */
export function complete(step: Step, work: Work, { output, more, error }: Completion): void {
  const task = step.plan.task(work.task);
  if (work.attempts === 0) throw new TuttiError('not_claimed', 'Claim the work first.');
  if (work.state === CONCLUDING) acknowledge(step, work);
  if (work.state === CONCLUDING || work.state === REPORTED) return;

  if (error) {
    move(step, work, BACKING_OFF);
    const detail = error.message === undefined ? '' : `: ${error.message}`;
    fail(step, work, `No flow takes the business error ${error.code}${detail}`);
    acknowledge(step, work);
    return;
  }
  try {
    const values = encodeFields(step.plan, task.writes, output, work.id);
    work.more = encodeItems(work, more ?? []);
    store(step, work, values);
  } catch (cause) {
    if (!(cause instanceof ValueError)) throw cause;
    throw new TuttiError('invalid_output', `Wrong output for "${task.name}": ${cause.message}.`);
  }
  resolveIncident(step, work.id);
  conclude(step, work);
}

function encodeItems(work: Work, items: unknown[]): string[] {
  if (items.length === 0) return [];
  if (!openCallerOf(work.scope)) throw new ValueError('"more" needs an `each` with `open: true`');
  const encoded = items.map((item) => toJson(item, 'more'));
  checkSize(encoded);
  return encoded;
}

export function store(step: Step, work: Work, values: Value[]): void {
  if (values.length === 0) return;
  for (const value of values) step.state.values.put(value);
  work.past = withWrites(
    work.past,
    values.map(({ id }) => fieldOf(id)),
    work.id,
  );
}

/** Evaluates `set` and the guards here, so that the manager learns the branch and not the data. */
export function conclude(step: Step, work: Work): void {
  const task = step.plan.task(work.task);
  step.replayable = false;
  if (mustWait(step, work, CONCLUDING, task.consults)) return;
  const waited = task.work || (task.afterMs ?? 0) > 0;
  const spin = waited ? 0 : work.past.spin + 1;
  const taken = attempt(step, work, () => {
    if (spin > MAX_SPIN)
      throw new ValueError(`${MAX_SPIN} steps in a row have not waited for anything`);
    return evaluate(step, work, task);
  });
  if (!taken) {
    acknowledge(step, work);
    return;
  }
  const { versions } = only(
    pastAfterSet(work, task),
    publicationsOf(task).map(({ field }) => field),
  );
  const past = { clock: work.past.clock + 1, spin, versions };
  const lingers = work.more.length > 0 || task.call?.each?.wait === false;
  move(step, work, REPORTED);
  step.send(task.manager, 'result', { ref: refTo(work), past, taken, lingers });
}

/** Turns what the schema or the data can get wrong into an incident. */
export function attempt<T>(step: Step, work: Work, action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof ExpressionError || error instanceof ValueError)) throw error;
    fail(step, work, `${error.message}.`);
    return undefined;
  }
}

function evaluate(step: Step, work: Work, task: Task): number[] {
  const { plan } = step;
  if (task.split === 'and' && task.sets.length === 0) return task.guards.map((_, index) => index);

  const fields = new Map(Object.entries(readFields(step, work.past, task.consults)));
  const values = task.sets.map(({ target, expression }) => {
    const value = encodeValue(plan, target, plan.expression(expression).evaluate(fields), work.id);
    fields.set(plan.field(target.field).name, JSON.parse(value.json ?? '') as Json);
    return value;
  });
  const taken = chooseBranches(task, (guard) => {
    const verdict = plan.expression(guard).evaluate(fields);
    if (typeof verdict === 'boolean') return verdict;
    throw new ValueError(`The guard \`${guard}\` gave neither true nor false`);
  });
  // Stored last, so that a retry after a failing guard does not apply `set` twice.
  for (const value of values) step.state.values.put(value);
  return taken;
}

/** The work's own past leaves `set` out, because detached instances still start from it. */
function pastAfterSet({ id, past }: Work, { sets }: Task): Past {
  const fields = sets.map(({ target }) => target.field);
  return fields.length === 0 ? past : withWrites(past, fields, id);
}

function chooseBranches({ split, guards }: Task, holds: (guard: string) => boolean): number[] {
  const taken = [];
  for (const [index, guard] of guards.entries()) {
    if (guard === '' || !holds(guard)) continue;
    if (split === 'xor') return [index];
    taken.push(index);
  }
  if (taken.length > 0 || guards.length === 0) return taken;
  const defaults = guards.flatMap((guard, index) => (guard === '' ? index : []));
  if (defaults.length > 0) return defaults;
  throw new ValueError('No guard is true, and there is no branch without one');
}

/** Only now does the result count, and only now do its data leave. */
export function receiveAccept(step: Step, { ref, credit }: Accept): void {
  const work = step.state.work.get(ref.work);
  if (work?.state !== REPORTED) return;
  const task = step.plan.task(work.task);
  const values = publishWrites(step, work, task);
  step.record(Event.Kind.COMPLETED, { task: task.name, work: work.id, values });
  acknowledge(step, work);

  work.credit = credit;
  const owner = work.more.length > 0 ? openCallerOf(work.scope)?.manager : undefined;
  if (owner !== undefined && credit !== null) {
    move(step, work, ADDING);
    step.send(owner, 'more', { ref, role: task.role, items: work.more });
  } else if (task.call?.each?.wait !== false) {
    stopLingering(step, work);
  } else if (credit !== null && !step.state.isHalted(work.scope)) {
    detachBrood(step, work);
  } else {
    step.state.work.delete(work.id);
  }
}

function publishWrites(step: Step, work: Work, task: Task): string[] {
  const publications = new Map(publicationsOf(task).map((each) => [each.field, each.readers]));
  const past = pastAfterSet(work, task);
  if (step.plan.net(task.net).endsEarly) {
    const presence = presenceIn(step, work.scope);
    const written = { ...only(past, [...publications.keys()]), clock: past.clock + 1 };
    presence.written = merge([presence.written ?? NO_PAST, written]);
    step.state.presences.put(presence);
  }
  const published = [];
  for (const [field, readers] of publications) {
    // What a subnet returns has gone to its readers already, straight from its writer.
    if (writerOf(past, field) !== work.id) continue;
    const value = step.state.values.get(valueId(field, work.id)) as Value;
    step.publish(value, readers);
    published.push(value.id);
  }
  return published;
}

export function receiveAdded(step: Step, ref: WorkRef): void {
  const work = step.state.work.get(ref.work);
  if (work?.state === ADDING) stopLingering(step, work);
}

/** Gives back the credit that kept the scope open for what followed the completion. */
export function stopLingering(step: Step, { id, scope, credit, past }: Work): void {
  step.state.work.delete(id);
  if (credit !== null) spend(step, { scope, credit, past: only(past, []) });
}

function publicationsOf({ writes, sets }: Task): Publication[] {
  return sets.length === 0 ? writes : [...writes, ...sets.map(({ target }) => target)];
}

function acknowledge(step: Step, work: Work): void {
  step.notices.push({ kind: 'accepted', id: itemId(step, work) });
}
