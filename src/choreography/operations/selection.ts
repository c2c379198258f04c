/** Finds the work that an operator means, and checks that it is theirs to act on. */
import type { Duty, Effect, Work } from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Intervention } from '../../api/operations.js';
import { qualify } from '../case/ids.js';
import type { Step } from '../step.js';
import { demandNoProcedure, demandResponsible } from './authority.js';

export function authorize<Deed extends Work | Effect>(
  step: Step,
  action: Intervention,
  works: Deed[],
): Deed[] {
  for (const { id, task } of works) demandResponsible(step, action, id, step.plan.task(task).name);
  return works;
}

export function theWork(step: Step, action: Intervention & { task: string }): Work {
  const [work, ...others] = someWork(step, action.task);
  if (!work || others.length > 0) {
    throw new TuttiError(
      'ambiguous',
      `"${action.task}" runs ${others.length + 1} times here. Name one by its id, which "tutti status" shows.`,
    );
  }
  if (!work.undoes) demandNoProcedure(step);
  authorize(step, action, [work]);
  return work;
}

export function someWork(step: Step, reference: string): Work[] {
  const works = selectWork(step, reference);
  if (works.length > 0) return works;
  const names = new Set(step.state.work.all().map(({ task }) => step.plan.task(task).name));
  const here = names.size === 0 ? 'It has no work in it.' : `Its work is ${[...names].join(', ')}.`;
  throw new TuttiError(
    'not_found',
    `${step.org} has no "${reference}" under way in this case. ${here}`,
  );
}

/** A name means the instances of a plain `each`, while it has any. */
export function selectWork(step: Step, reference: string | undefined): Work[] {
  const { state, plan } = step;
  const open = state.work.all().filter(({ id }) => !state.endings.has(id));
  if (reference === undefined) return open;
  const named = open.filter((work) => isMeant(step, work, reference));
  const instances = named.filter(({ task }) => plan.task(task).instance);
  return instances.length > 0 ? instances : named;
}

export function selectSettling(step: Step, reference: string): Effect[] {
  return step.state.settling().filter((effect) => isMeant(step, effect, reference));
}

function isMeant({ state, plan }: Step, { id, task }: Work | Effect, reference: string): boolean {
  return (
    plan.task(task).name === reference.split('/').at(-1) || qualify(state.id, id) === reference
  );
}

export function selectDuties(step: Step, reference: string | undefined): readonly Duty[] {
  if (reference === undefined) return step.state.duties.all();
  return selectWork(step, reference).flatMap(({ id }) => step.state.duties.get(id) ?? []);
}

export function nameOf(step: Step, reference: string | undefined): string | undefined {
  const work = step.state.work.get(reference?.slice(step.state.id.length + 1) ?? '');
  return work ? step.plan.task(work.task).name : reference;
}
