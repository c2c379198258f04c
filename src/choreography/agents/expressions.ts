/** A task's `set` and guards. They are evaluated at its own role, so others learn only the branch. */
import type { Past, Task, Work } from '#proto';
import { ExpressionError, type History } from '../../schema/expression.js';
import { type Json, ValueError } from '../../schema/json.js';
import { encodeValue, missingValue, readFields } from '../case/data.js';
import { runsIn, withVersions, withWrites } from '../case/past.js';
import type { Step } from '../step.js';
import { fail } from './work.js';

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

export function missingForExpressions(step: Step, work: Work, task: Task): string | undefined {
  if (!needsData(work, task)) return undefined;
  return (
    missingValue(step, work.past, task.consults) ??
    missingValue(step, earlierPast(work, task), task.earlier)
  );
}

/** Whether the task has an expression that no operator has overruled. */
function needsData({ intervention }: Work, { split, sets }: Task): boolean {
  const hasGuards = split !== 'and' && (intervention?.branch ?? null) === null;
  return hasGuards || (sets.length > 0 && !intervention?.skipped);
}

/** Stores what `set` gives, and returns the positions of the branches to take. */
export function evaluate(step: Step, work: Work, task: Task): number[] {
  const { plan } = step;
  const { intervention } = work;
  const branch = intervention?.branch ?? null;
  const picked = branch === null ? [] : [branch];
  const chosen = task.split === 'and' ? task.branches.map((_, index) => index) : picked;
  if (!needsData(work, task)) return chosen;

  const fields = new Map(Object.entries(readFields(step, work.past, task.consults)));
  const history = historyOf(step, work, task);
  const sets = intervention?.skipped ? [] : task.sets;
  if (intervention?.skipped)
    for (const { target } of task.sets) fields.set(plan.field(target.field).name, null);
  const writing = { writer: work.id, validAt: work.validAt ?? step.now };
  const values = sets.map(({ target, expression }) => {
    const value = encodeValue(
      plan,
      target,
      plan.expression(expression).evaluate(fields, history),
      writing,
    );
    fields.set(plan.field(target.field).name, JSON.parse(value.json ?? '') as Json);
    return value;
  });
  const holds = (guard: string): boolean => {
    const verdict = plan.expression(guard).evaluate(fields, history);
    if (typeof verdict === 'boolean') return verdict;
    throw new ValueError(`The guard \`${guard}\` gave neither true nor false`);
  };
  const taken = chosen.length > 0 ? chosen : chooseBranches(task, holds);
  // Stored last, so that a retry after a failing guard does not apply `set` twice.
  for (const value of values) step.state.values.put(value);
  return taken;
}

/** The work's own past leaves `set` out, because detached instances still start from it. */
export function pastAfterSet({ id, past, intervention }: Work, { sets }: Task): Past {
  return withWrites(
    past,
    sets.map(({ target }) => target.field),
    intervention?.skipped ? '' : id,
  );
}

function chooseBranches({ split, branches }: Task, holds: (guard: string) => boolean): number[] {
  const taken = [];
  for (const [index, { guard }] of branches.entries()) {
    if (guard === null || !holds(guard)) continue;
    if (split === 'xor') return [index];
    taken.push(index);
  }
  if (taken.length > 0 || branches.length === 0) return taken;
  const defaults = branches
    .map((_, index) => index)
    .filter((index) => branches[index]?.guard === null);
  if (defaults.length > 0) return defaults;
  throw new ValueError('No guard is true, and there is no branch without one');
}

/** Each field as it was before its latest write, which may be this task's. */
function earlierPast(work: Work, task: Task): Past {
  const past = pastAfterSet(work, task);
  return withVersions(
    past,
    past.versions.map((version) => ({ ...version, writer: version.previous ?? '' })),
  );
}

function historyOf(step: Step, work: Work, task: Task): History {
  return {
    previous(name) {
      return readFields(step, earlierPast(work, task), task.earlier)[name] ?? null;
    },
    runs(name) {
      const counted = task.counts.find((each) => each.name === name)?.task;
      return counted === undefined ? 0 : runsIn(work.past, counted) + Number(counted === task.id);
    },
  };
}
