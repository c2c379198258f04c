/** YAWL's OR-join: wait while some run without it marks the same inputs and one more. */
import { bindings, clear, type Marking, oneFromEach, put, take, tokensIn } from './marking.js';
import type { Net, Task } from './net.js';
import { awaitedFrom } from './sealed-blocks.js';

/** A run with its data left out. */
export interface Outlook extends Marking {
  busy: Task[];
}

/** Other OR-joins count as XOR here, so in a loop they could pile up tokens without end. */
const MOST_ALIKE = 3;

const verdicts = new WeakMap<Task, Map<string, boolean>>();

export function mustWait(net: Net, join: Task, marked: string[], now: Outlook): boolean {
  const known = verdicts.get(join) ?? new Map<string, boolean>();
  verdicts.set(join, known);
  const question = `${marked} ${keyOf(now)}`;
  const verdict = known.get(question) ?? canMarkMore(net, join, marked, now);
  known.set(question, verdict);
  return verdict;
}

function canMarkMore(net: Net, join: Task, marked: string[], now: Outlook): boolean {
  const helpers = tasksLeadingTo(net, join);
  const awaited = awaitedFrom(net, join);
  const mayStart = (task: Task, outlook: Outlook) =>
    task !== join &&
    (task.join !== 'or' ||
      !task.inputs.some(
        (place) => awaited.includes(place) && tokensIn(outlook, place).length === 0,
      ));
  const seen = new Set([keyOf(now)]);
  const open = [now];
  for (let outlook; (outlook = open.pop());) {
    const held = join.inputs.filter((place) => tokensIn(outlook, place).length > 0);
    if (held.length > marked.length && marked.every((place) => held.includes(place))) return true;
    for (const next of successors(outlook, helpers, mayStart)) {
      const key = keyOf(next);
      if (!seen.has(key) && !isPiledUp(next)) open.push(next);
      seen.add(key);
    }
  }
  return false;
}

function* successors(
  outlook: Outlook,
  tasks: Set<Task>,
  mayStart: (task: Task, outlook: Outlook) => boolean,
): Generator<Outlook> {
  const { busy } = outlook;
  for (const task of tasks) {
    const starts = mayStart(task, outlook)
      ? bindings(outlook, task, task.join === 'or' ? 'xor' : task.join)
      : [];
    for (const binding of starts) yield { ...take(outlook, task, binding), busy: [...busy, task] };
    if (!busy.includes(task)) continue;
    const others = busy
      .toSpliced(busy.indexOf(task), 1)
      .filter(({ name }) => !task.withdraws.includes(name));
    for (const places of splits(task))
      yield { ...put(clear(outlook, task), places, {}), busy: others };
  }
}

/** Every way in which the guards might fall. */
function splits({ split, outputs }: Task): string[][] {
  const guarded = outputs.flatMap(({ place, when }) => (when ? [[place]] : []));
  const otherwise = outputs.flatMap(({ place, when }) => (when ? [] : place));
  const sizes = split === 'or' ? guarded.map((_, index) => index + 1) : [1];
  const chosen = sizes.flatMap((size) => oneFromEach(guarded, size));
  return otherwise.length > 0 || guarded.length === 0 ? [...chosen, otherwise] : chosen;
}

/** No other task can help a token to the join, and leaving them out keeps the search small. */
function tasksLeadingTo({ tasks }: Net, join: Task): Set<Task> {
  const found = new Set([join]);
  for (const task of found) {
    const needs = [...task.inputs, task.while];
    const debts = typeof task.join === 'number' ? task.inputs : [];
    for (const other of tasks) {
      const feeds = other.outputs.some(({ place }) => needs.includes(place));
      if (feeds || other.forgives.some((place) => debts.includes(place))) found.add(other);
    }
  }
  return found;
}

function contentsOf({ tokens, busy }: Outlook): string[] {
  return [...tokens.map(({ place }) => place), ...busy.map(({ name }) => name)].sort();
}

function isPiledUp(outlook: Outlook): boolean {
  return contentsOf(outlook).some((name, index, all) => name === all[index + MOST_ALIKE]);
}

function keyOf(outlook: Outlook): string {
  return `${contentsOf(outlook)} ${outlook.debts.map(({ task, place }) => task + place).sort()}`;
}
