/** What could start in a state, and what is being stopped. */
import { evaluate, merge, type Past } from './data.js';
import { bindings, put, type Token, tokensIn } from './marking.js';
import type { Task } from './net.js';
import { mustWait } from './or-join.js';
import type { Job, Run, State } from './state.js';

/** One way in which a task could start. */
export interface Opening {
  run: Run;
  task: Task;
  binding: Token[];
  past: Past;
}

export function openings(state: State): Opening[] {
  return state.runs.flatMap((run) => run.net.tasks.flatMap((task) => openingsOf(state, run, task)));
}

export function openingsOf(state: State, run: Run, task: Task): Opening[] {
  const choices = joinBindings(state, run, task);
  if (choices.length === 0 || isLockedOut(state, task)) return [];
  const legacy = run.legacies[task.mutex ?? ''] ?? {};
  const milestones = task.while ? tokensIn(run.marking, task.while).map(({ past }) => past) : [{}];
  return choices.flatMap((binding) =>
    milestones.map((milestone) => {
      const past = merge([...binding.map((token) => token.past), milestone, legacy]);
      return { run, task, binding, past };
    }),
  );
}

/** Whether two openings of one task cannot both be on offer. */
export function overlap(a: Opening, b: Opening): boolean {
  if (a.run !== b.run || a.task !== b.task) return false;
  const isSingle = a.task.join === 'or' || typeof a.task.join === 'number';
  return isSingle || a.binding.some((token) => b.binding.includes(token));
}

export function starterOf({ task, past }: Opening): 'claim' | 'timer' | 'itself' {
  if (task.afterMs !== undefined) return 'timer';
  if (task.work === false || task.net !== undefined || task.each?.wait === false) return 'itself';
  return itemsOf(task, past).length === 0 ? 'itself' : 'claim';
}

/** A task without `each` is like one with a single item. */
export function itemsOf({ each }: Task, past: Past): unknown[] {
  return each ? (evaluate(each.in, past) as unknown[]) : [null];
}

export function holdsMutex({ task, phase }: Job): boolean {
  return task.mutex !== undefined && phase !== 'abandoned' && phase !== 'detached';
}

export function hasReachedThreshold({ task, results }: Job): boolean {
  return Object.keys(results).length >= (task.each?.threshold ?? Infinity);
}

/** Whether it, or anything around it, has been asked to stop. */
export function isStopping(state: State, run: Run): boolean {
  if (run.stop) return true;
  if (!run.caller) return false;
  const job = state.job(run.caller.job);
  return (
    job.phase === 'stopping' || hasReachedThreshold(job) || isStopping(state, state.run(job.run))
  );
}

export function isEmpty(state: State, run: Run): boolean {
  const { marking, net } = run;
  return (
    state.jobsOf(run).length === 0 && marking.tokens.every(({ place }) => net.ends.includes(place))
  );
}

/** Tokens remain, and only a stop from outside can remove them. */
export function isStuck(state: State, run: Run): boolean {
  if (state.jobsOf(run).length > 0 || isEmpty(state, run)) return false;
  return run.net.tasks.every((task) => joinBindings(state, run, task).length === 0);
}

function isLockedOut({ jobs }: State, { mutex }: Task): boolean {
  return jobs.some((job) => holdsMutex(job) && job.task.mutex === mutex);
}

function joinBindings(state: State, run: Run, task: Task): Token[][] {
  const choices = bindings(run.marking, task);
  if (task.join !== 'or' || choices.length === 0) return choices;
  const jobs = state.jobsOf(run);
  const onTheirWay = jobs.flatMap(({ outputs }) => outputs);
  const busy = jobs.filter(({ phase }) => phase === 'busy' || phase === 'abandoned');
  const outlook = { ...put(run.marking, onTheirWay, {}), busy: busy.map((job) => job.task) };
  const marked = choices[0].map(({ place }) => place);
  return mustWait(run.net, task, marked, outlook) ? [] : choices;
}
