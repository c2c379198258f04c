/** What starting and finishing do. Each function changes the state that it is given. */
import { evaluate, type Fields, type Past, pastOf, read } from './data.js';
import { hasReachedThreshold, itemsOf, type Opening } from './enabling.js';
import { clear, put, take, type Token } from './marking.js';
import type { Net, Task } from './net.js';
import { type Ending, type Job, ROOT, type Run, type State } from './state.js';

export function openRun(state: State, net: Net, fields: Fields, caller?: Run['caller']): void {
  const id = caller ? `${caller.job}${caller.index}/` : ROOT;
  const latest = pastOf(fields);
  const marking = put({ tokens: [], debts: [] }, [net.start], latest);
  state.runs.push({ id, net, caller, marking, latest, legacies: {}, clocks: {} });
}

export function endRun(state: State, run: Run, status: Ending): void {
  state.remove(run);
  if (!run.caller) {
    const { output = [] } = state.rules.schema;
    state.outcome =
      status === 'completed' ? { status, output: read(run.latest, output) } : { status };
    state.note(`case ${status}`);
    return;
  }
  const job = state.job(run.caller.job);
  const written = job.task.writes.filter((field) => run.latest[field]?.serial > 0);
  job.results = { ...job.results, [run.caller.index]: read(run.latest, written) };
  openInstances(state, job);
}

export function start(state: State, { run: { id }, task, binding, past }: Opening): Job {
  const run = state.run(id);
  noteStart(state, run, task, binding);
  run.marking = take(run.marking, task, binding);

  let serial = 0;
  const idOf = () => `${id}${task.name}#${serial}/`;
  while (state.jobs.some((job) => job.id === idOf())) serial++;
  const items = state.rules.subnetOf(task) ? itemsOf(task, past) : [];
  const job: Job = {
    id: idOf(),
    run: id,
    task,
    past,
    phase: 'busy',
    outputs: [],
    passes: read(past, task.reads),
    items,
    arriving: [],
    opened: 0,
    results: {},
  };
  state.jobs.push(job);
  state.note(task.each && items.length === 0 && 'each, empty');
  openInstances(state, job);
  return job;
}

export function sendItems(state: State, job: Job, more: unknown[]): void {
  const open = state.callersOf(state.run(job.run)).find(({ task }) => task.each?.open);
  if (open) open.arriving = [...open.arriving, more];
}

export function addItems(state: State, open: Job, more: unknown[]): void {
  state.note('each, more');
  open.arriving = open.arriving.filter((other) => other !== more);
  open.items = [...open.items, ...more];
  openInstances(state, open);
}

function openInstances(state: State, job: Job): void {
  const { each } = job.task;
  const net = state.rules.subnetOf(job.task);
  const hasRoom = () => !each?.sequential || job.opened === Object.keys(job.results).length;
  while (net && job.opened < job.items.length && hasRoom() && !hasReachedThreshold(job)) {
    const index = job.opened++;
    const item = each && { [each.as]: job.items[index] };
    openRun(state, net, { ...job.passes, ...item }, { job: job.id, index });
    state.note(each?.sequential && index > 0 && 'each, sequential');
  }
}

/** What a task's subnet or instances give back. */
export function collected({ task, results }: Job): Fields {
  if (!task.each) return results[0] ?? {};
  const elementsOf = (field: string) => Object.values(results).map((one) => one[field] ?? null);
  return Object.fromEntries(task.writes.map((field) => [field, elementsOf(field)]));
}

export function complete(state: State, job: Job, output: Fields): void {
  const { task } = job;
  const run = state.run(job.run);
  const write = (field: string, value: unknown) => {
    const version = { serial: (run.latest[field]?.serial ?? 0) + 1, value };
    run.latest = { ...run.latest, [field]: version };
    job.past = { ...job.past, [field]: version };
  };
  for (const [field, value] of Object.entries(output)) write(field, value);
  for (const [field, to] of Object.entries(task.set ?? {}))
    write(field, evaluate(`${to}`, job.past));
  state.note(task.set && 'set', task.outputs.length > 1 && `split ${task.split ?? 'and'}`);

  job.phase = 'completed';
  job.item = undefined;
  cancel(state, job);
  job.outputs = chosenOutputs(task, job.past);
  if (task.each?.wait !== false) state.removeBeneath(job);
  if (mayGoOn(state, job)) goOn(state, job);
  if (run.net.isPlainInstance) endRun(state, run, 'completed');
}

export function mayGoOn(state: State, { run, task }: Job): boolean {
  const isVictim = (job: Job) => job.run === run && task.withdraws.includes(job.task.name);
  return !state.jobs.some((job) => job.phase === 'stopping' && isVictim(job));
}

export function goOn(state: State, job: Job): void {
  const { mutex, each } = job.task;
  const run = state.run(job.run);
  const debts = run.marking.debts.length;
  run.marking = put(run.marking, job.outputs, job.past);
  state.note(run.marking.debts.length < debts && 'join N, swallowing');
  if (mutex !== undefined) run.legacies = { ...run.legacies, [mutex]: job.past };
  if (each?.wait !== false) return state.remove(job);
  state.note('each, wait false');
  job.phase = 'detached';
  job.outputs = [];
}

export function scopeEndedBy(state: State, { run, task }: Job): Run | undefined {
  if (task.cancels === 'net') return state.run(run);
  return task.cancels === 'case' ? state.run(ROOT) : undefined;
}

export function cancel(state: State, job: Job): void {
  const scope = scopeEndedBy(state, job);
  if (!scope) return cancelList(state, state.run(job.run), job.task);
  const winner = job.task.cancels === 'net' ? 'completed' : 'cancelled';
  scope.stop = { ...scope.stop, ...(job.phase === 'completed' && { winner }) };
  state.note(`cancels ${job.task.cancels}`);
}

function cancelList(state: State, run: Run, canceller: Task): void {
  const { withdraws, clears } = canceller;
  const { tokens, debts } = run.marking;
  run.marking = clear(run.marking, canceller);
  state.note(
    run.marking.tokens.length < tokens.length && 'cancels tokens',
    run.marking.debts.length < debts.length && 'cancels a debt',
  );
  for (const job of state.jobsOf(run)) {
    // Completed work is past withdrawing, but its tokens are as good as in their places.
    job.outputs = job.outputs.filter((place) => !clears.includes(place));
    if (job.phase !== 'busy' || !withdraws.includes(job.task.name)) continue;
    const isComposite = state.rules.subnetOf(job.task) !== undefined;
    state.note(isComposite ? 'cancels a composite task' : 'cancels work');
    if (isComposite) job.phase = 'stopping';
    else state.remove(job);
  }
}

function chosenOutputs({ split, outputs }: Task, past: Past): string[] {
  const matches = outputs.filter(({ when }) => when && evaluate(when, past));
  const chosen = matches.length > 0 ? matches : outputs.filter(({ when }) => !when);
  return chosen.slice(0, split === 'xor' ? 1 : undefined).map(({ place }) => place);
}

function noteStart(state: State, run: Run, task: Task, binding: Token[]): void {
  const isContested = (other: Task) =>
    other !== task && binding.some(({ place }) => other.inputs.includes(place));
  state.note(
    task.inputs.length > 1 && `join ${typeof task.join === 'number' ? 'N' : (task.join ?? 'xor')}`,
    task.join === 'or' && binding.length < task.inputs.length && 'join or, with an empty input',
    run.net.tasks.some(isContested) && 'deferred choice',
    ...(['after', 'while', 'mutex', 'net', 'each', 'manager'] as const).filter((key) => task[key]),
    run.net.manager && 'manager, of a net',
    task.work === false && 'routing step',
    task.net && state.callersOf(run).some((job) => job.task.net === task.net) && 'net, recursive',
    task.net && task.each && 'net, with each',
  );
}
