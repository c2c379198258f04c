/**
 * A composite task as a child manager. It opens its brood, which is one run of its subnet or one
 * for each item, and collects what they write by reference: the values themselves pass it by.
 */
import assert from 'node:assert/strict';
import {
  type Brood,
  type Call,
  type Each,
  type More,
  type Past,
  type Run,
  Status,
  type Value,
  Work,
} from '#proto';
import { ValueError } from '../../schema/json.js';
import { MAX_INSTANCES, MAX_SUBNET_DEPTH } from '../../schema/limits.js';
import { WHOLE } from '../case/credit.js';
import { encodeValue, newValue, readFields } from '../case/data.js';
import { valueId } from '../case/ids.js';
import { extend, inDebt, merge, only, withWrites, writerOf } from '../case/past.js';
import {
  broodScope,
  callerOf,
  depthOf,
  openCallerOf,
  runScope,
  type Scope,
} from '../case/scope.js';
import type { Step } from '../step.js';
import { stopLocally, stopScope } from './halting.js';
import { attempt } from './expressions.js';
import { conclude, stopLingering, store } from './results.js';
import { hasEnded, openRun } from './runs.js';
import { start } from './task-agent.js';
import { discard, move, refTo } from './work.js';

const { DELEGATED, TRIMMING, WITHDRAWING, DETACHED } = Work.State;

export function runsOf(step: Step, work: Work): Scope {
  const { net, each } = callOf(step, work);
  const manager = step.plan.task(work.task).role;
  return broodScope({ scope: work.scope, net, manager, work: work.id, open: each?.open === true });
}

export function prepareBrood(step: Step, work: Work, { net, each }: Call): void {
  const count = attempt(step, work, () => {
    if (depthOf(work.scope) >= MAX_SUBNET_DEPTH) {
      throw new ValueError(
        `Subnets may nest ${MAX_SUBNET_DEPTH} deep, and this one would be deeper`,
      );
    }
    return each ? storeItems(step, work, each, listOf(step, work, each), 0) : 1;
  });
  if (count === undefined) return;
  work.brood = { count, opened: 0, finished: 0, kept: [] };
  // Plain instances are offered at once: the first claim of one is the start of the whole task.
  if (step.plan.implicitNets.has(net) && count > 0 && each?.wait) beginBrood(step, work);
  else start(step, work);
}

function listOf(step: Step, work: Work, each: Each): unknown[] {
  const fields = readFields(step, work.past, step.plan.task(work.task).needs);
  const list = step.plan.expression(each.list).evaluate(new Map(Object.entries(fields)));
  if (Array.isArray(list)) return list;
  throw new ValueError(`\`${each.list}\` gave no list`);
}

/** Returns the new number of items. */
function storeItems(step: Step, work: Work, each: Each, items: unknown[], first: number): number {
  if (first + items.length > MAX_INSTANCES) {
    throw new ValueError(`A task may have ${MAX_INSTANCES} instances at most`);
  }
  const values = items.map((item, index) =>
    encodeValue(step.plan, each.item, item, {
      writer: itemWriter(work, first + index),
      validAt: step.now,
    }),
  );
  for (const value of values) step.state.values.put(value);
  return first + items.length;
}

export function beginBrood(step: Step, work: Work): void {
  if (callOf(step, work).each?.wait === false) {
    conclude(step, work);
  } else {
    move(step, work, DELEGATED);
    proceed(step, work);
  }
}

export function detachBrood(step: Step, work: Work): void {
  move(step, work, DETACHED);
  proceed(step, work);
}

export function noteRunEnded(step: Step, scope: Scope): void {
  const work = step.state.work.get(callerOf(scope)?.work ?? '');
  if (!work || !isRunning(work)) return;
  broodOf(work).finished++;
  proceed(step, work);
}

export function receiveMore(step: Step, { ref, role, items }: More): void {
  const work = step.state.work.get(openCallerOf(ref.scope)?.work ?? '');
  const each = work && isRunning(work) && callOf(step, work).each;
  if (each) {
    const brood = broodOf(work);
    const parsed = items.map((item): unknown => JSON.parse(item));
    const count = attempt(step, work, () => storeItems(step, work, each, parsed, brood.count));
    // Without its answer the instance cannot end, so the task cannot go on short of these items.
    if (count === undefined) return;
    brood.count = count;
    proceed(step, work);
  }
  step.send(role, 'added', ref);
}

/** Opens the runs that are due, or finishes the task if enough have ended. */
function proceed(step: Step, work: Work): void {
  const { each, passes } = callOf(step, work);
  const brood = broodOf(work);
  step.state.work.put(work);
  if (brood.finished >= Math.min(brood.count, each?.threshold ?? Infinity)) {
    finish(step, work);
    return;
  }
  const due = each?.sequential ? brood.finished + 1 : brood.count;
  const scope = runsOf(step, work);
  while (brood.opened < due) {
    const index = brood.opened++;
    let past: Past = { ...only(work.past, passes), tallies: [] };
    if (each) {
      const { field, readers } = each.item;
      const writer = itemWriter(work, index);
      step.publish(step.state.values.get(valueId(field, writer)) as Value, readers);
      past = { ...withWrites(past, [field], writer), clock: past.clock + 1 };
    }
    openRun(step, runScope(scope, index), past);
  }
}

function finish(step: Step, work: Work): void {
  const { opened, finished } = broodOf(work);
  const scope = runsOf(step, work);
  // A plain instance counts once its result has, though its added items may still keep it open.
  const isPlain = step.plan.implicitNets.has(callOf(step, work).net);
  const ended = Array.from({ length: opened }, (_, index) => runScope(scope, index))
    .flatMap((id) => step.state.runs.get(id) ?? [])
    .filter((run) => (isPlain ? run.outstanding !== WHOLE : hasEnded(run)));
  for (const { id } of ended) step.state.runs.delete(id);

  if (work.state === DETACHED) {
    if (ended.some(({ past }) => past.indebted)) work.past = inDebt(work.past);
    stopLingering(step, work);
    return;
  }
  collect(step, work, ended);
  if (finished >= opened) {
    conclude(step, work);
    return;
  }
  if (callOf(step, work).each?.undoers.length) broodOf(work).kept = ended.map(({ id }) => id);
  stopBrood(step, work, TRIMMING);
}

function collect(step: Step, work: Work, ended: Run[]): void {
  const { writes, call } = step.plan.task(work.task);
  const fields = writes.map(({ field }) => field);
  const inherited = work.past;
  const returned = ended.map(({ past }) => ({
    ...only(past, call?.each ? [] : fields),
    tallies: [],
  }));
  if (ended.length > 0) work.past = extend(inherited, merge(returned));
  if (!call?.each) return;

  const lists = fields.map((field) => {
    const writers = ended.map(({ past }) => writerOf(past, field));
    const parts = writers.map((writer) =>
      writer === writerOf(inherited, field) ? '' : (writer ?? ''),
    );
    return newValue(field, { writer: work.id, validAt: step.now }, null, parts);
  });
  store(step, work, lists);
}

/** Says whether other organizations may be at work on its runs, and must first confirm. */
export function withdrawBrood(step: Step, work: Work): 'stopping' | 'stopped' {
  if (!work.started) stopLocally(step, runsOf(step, work));
  else if (work.state === DELEGATED) stopBrood(step, work, WITHDRAWING);
  else if (work.state === TRIMMING) move(step, work, WITHDRAWING);
  return work.state === WITHDRAWING ? 'stopping' : 'stopped';
}

export function stopBrood(step: Step, work: Work, state: Work.State): void {
  move(step, work, state);
  stopScope(step, {
    scope: runsOf(step, work),
    end: { status: Status.CANCELLED, code: null },
    by: null,
  });
}

export function noteBroodStopped(step: Step, id: string, { indebted, marks }: Past): void {
  const work = step.state.work.get(id);
  if (!work) return;
  work.past = extend(work.past, { ...only(work.past, []), indebted, marks });
  if (work.state === TRIMMING) {
    conclude(step, work);
  } else {
    discard(step, work);
    step.send(step.plan.task(work.task).manager, 'withdrawn', {
      ref: refTo(work),
      indebted: work.past.indebted,
    });
  }
}

function isRunning({ state }: Work): boolean {
  return state === DELEGATED || state === DETACHED;
}

function itemWriter(work: Work, index: number): string {
  return `${work.id}.${index}`;
}

function callOf(step: Step, work: Work): Call {
  const { call } = step.plan.task(work.task);
  assert(call);
  return call;
}

function broodOf({ brood }: Work): Brood {
  assert(brood);
  return brood;
}
