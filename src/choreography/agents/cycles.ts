/** Counts the runs of each task on a cycle, so that one that never leaves it is held. */
import type { Task, Work } from '#proto';
import type { Step } from '../step.js';
import { fail } from './work.js';

export function countRun(step: Step, work: Work, { cyclic }: Task): void {
  if (!cyclic) return;
  const id = idOf(work);
  step.state.laps.put({ id, count: (step.state.laps.get(id)?.count ?? 0) + 1 });
}

/** Raises an incident if so. */
export function hasRunTooOften(step: Step, work: Work, { cyclic, name }: Task): boolean {
  const count = cyclic ? (step.state.laps.get(idOf(work))?.count ?? 0) : 0;
  if (count === 0 || count < step.policyFor(name).maxRuns) return false;
  fail(step, work, `It has run ${count} times in this case. A retry allows as many again.`);
  return true;
}

export function resetRuns(step: Step, work: Work): void {
  step.state.laps.delete(idOf(work));
}

function idOf({ scope, task }: Work): string {
  return `${scope}#${task}`;
}
