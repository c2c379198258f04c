import { netsUnder, subnetOf, writtenFields } from './dataflow.js';
import { DURATION_FORMAT } from './duration.js';
import type { Findings } from './findings.js';
import { endedBy } from './graph.js';
import type { Task } from './model.js';
import { type Path, taskPath } from './problem.js';
import { validateExpression } from './validate-expression.js';

/** A combination of keys that has no meaning: when it holds, where, why, and what to do. */
export type Rule = [broken: boolean, key: string, message: string, fix: string];

export function validateTask(findings: Findings, task: Task, incomingFlows: number): void {
  const path = (...rest: Path): Path => taskPath(findings.net, task, ...rest);
  const branchPath = (index: number, to: string): Path =>
    path('next', task.split === 'xor' ? index : to);

  const fields = [...task.reads, ...writtenFields(task)].filter((name) => name !== task.each?.as);
  const usage = {
    visible: { fields, owner: task.name, listedIn: 'reads' as const },
    hasHistory: true,
  };

  findings.expect('role', task.role, path('role'));
  findings.expect('role', task.manager, path('manager'));
  findings.expect('net', task.net, path('net'));
  findings.expect('place', task.while, path('while'));
  for (const field of task.reads) {
    if (field !== task.each?.as) findings.expect('field', field, path('reads', field));
  }
  for (const field of task.writes) findings.expect('field', field, path('writes', field));
  for (const name of Array.isArray(task.cancels) ? task.cancels : []) {
    findings.expect('task or place', name, path('cancels', name));
  }
  for (const { field, expression } of task.set) {
    findings.expect('field', field, path('set', field));
    validateExpression(findings, expression, path('set', field), usage);
  }
  task.next.forEach(({ to, when }, index) => {
    findings.expect('task or place', to, branchPath(index, to));
    if (when !== undefined)
      validateExpression(findings, when, branchPath(index, to), { ...usage, gives: ['bool'] });
  });
  // The list may come from a field that the instances themselves do not read.
  if (task.each)
    validateExpression(findings, task.each.in, path('each', 'in'), { gives: ['list'] });

  const rules = [
    ...workRules(task),
    ...flowRules(task, incomingFlows),
    ...nestRules(findings, task),
  ];
  enforce(findings, task, rules);
}

export function enforce(findings: Findings, task: Task, rules: Rule[]): void {
  for (const [broken, key, message, fix] of rules) {
    if (broken)
      findings.report(
        'invalid-task',
        taskPath(findings.net, task, key),
        `"${task.name}" ${message}.`,
        fix,
      );
  }
}

function workRules(task: Task): Rule[] {
  const automatic = !task.work && task.net === undefined;
  const hasExpressions = task.set.length > 0 || task.next.some(({ when }) => when !== undefined);
  return [
    [
      task.role === undefined && (!automatic || hasExpressions || task.reads.length > 0),
      'role',
      'has no role',
      'Add "role". Only a routing step that uses no data may leave it out.',
    ],
    [
      automatic && task.writes.length > 0,
      'writes',
      'has no work that could write anything',
      'Compute the fields with "set".',
    ],
    [Number.isNaN(task.afterMs), 'after', 'has no valid duration', DURATION_FORMAT],
    [
      task.afterMs !== undefined && task.net !== undefined,
      'after',
      'is both a timer and a subnet',
      'Put the timer in a task of its own.',
    ],
  ];
}

function flowRules(task: Task, incomingFlows: number): Rule[] {
  const { next, split, join } = task;
  const ends = endedBy(task);
  const defaults = next.filter(({ when }) => when === undefined).length;
  return [
    [
      split === 'and' && defaults < next.length,
      'next',
      'has a "when", but its split takes every branch',
      'Add "split: xor" or "split: or".',
    ],
    [
      split === 'xor' && defaults > 1,
      'next',
      'has several branches without "when", and can take only one',
      'Give all but one a "when". To let the first to start win, lead to a place.',
    ],
    [
      split !== 'xor' && new Set(next.map(({ to }) => to)).size < next.length,
      'next',
      'leads to the same target twice',
      'Merge the two entries.',
    ],
    [
      typeof join === 'number' && join > incomingFlows,
      'join',
      `waits for ${String(join)} flows, but only ${incomingFlows} lead to it`,
      'Lower the number, or add flows.',
    ],
    [
      ends !== undefined && next.length > 0,
      'next',
      `ends the ${String(ends)}, so nothing can follow it`,
      'Remove "next".',
    ],
  ];
}

function nestRules({ schema }: Findings, task: Task): Rule[] {
  const { each, mutex } = task;
  const subnet = subnetOf(schema, task);
  const inner = subnet && mutex !== undefined ? [...netsUnder(schema, subnet)] : [];
  const detached = each?.wait === false;
  return [
    [
      !!each && !task.work && task.net === undefined,
      'each',
      'has no work or subnet to repeat',
      'Remove "each", or give the task work.',
    ],
    [
      !!each && writtenFields(task).includes(each.as),
      'each',
      'writes the field that holds its item',
      'Choose another name for "as".',
    ],
    [
      detached && (task.writes.length > 0 || each.threshold !== undefined),
      'each',
      'goes on at once, so it can neither collect results nor count them',
      'Remove "wait: false", or else "writes" and "threshold".',
    ],
    [
      detached && endedBy(task) !== undefined,
      'cancels',
      'would stop its own instances as it starts them',
      'Remove "wait: false" or "cancels".',
    ],
    [
      inner.some(({ tasks }) => tasks.some((other) => other.mutex === mutex)),
      'mutex',
      'would hold a mutex for which its own subnet waits',
      'Use the mutex on the outer task or on the inner ones.',
    ],
  ];
}
