/**
 * Silent steps that gain nothing by waiting. Taking them at once spares a search all their orders.
 * They are ordinary steps, so a mistake here can raise a false alarm but never hide a violation.
 */
import { type Opening, openings, starterOf } from './enabling.js';
import { endings, jobSteps, startAlone } from './moves.js';
import type { Job, Run, State } from './state.js';

export function hasten(state: State): State {
  const [next] = harmlessSteps(state);
  return next ? hasten(next) : state;
}

function* harmlessSteps(state: State): Generator<State> {
  for (const job of state.jobs) if (finishesUnseen(state, job)) yield* jobSteps(state, job);
  for (const run of state.runs) if (endsUnseen(state, run)) yield* endings(state, run);
  for (const opening of openings(state)) if (hasNoRival(opening)) yield startAlone(state, opening);
}

function hasNoRival(opening: Opening): boolean {
  const { run, task, binding } = opening;
  const { join = 'xor', mutex } = task;
  if (join !== 'xor' || mutex || task.while || starterOf(opening) !== 'itself') return false;
  return !run.net.declared.includes(binding[0].place);
}

function finishesUnseen(state: State, { run, task, arriving }: Job): boolean {
  const { tasks } = state.run(run).net;
  const dropsTokens = tasks.some(({ cancels, join }) => cancels || typeof join === 'number');
  return !dropsTokens && !task.mutex && !task.each?.threshold && arriving.length === 0;
}

function endsUnseen(state: State, { caller, stop }: Run): boolean {
  return !!caller && !stop && !state.job(caller.job).task.each?.threshold;
}
