import { netsUnder, subnetOf, writtenFields } from './dataflow.js';
import { DURATION_FORMAT } from './duration.js';
import { compileExpression, type Expression, isReserved } from './expression.js';
import type { Findings } from './findings.js';
import type { Task } from './model.js';
import { type Path, suggest, taskPath } from './problem.js';

/** A combination of keys that has no meaning: when it holds, where, why, and what to do. */
type Rule = [broken: boolean, key: string, message: string, fix: string];

export function validateTask(findings: Findings, task: Task, incomingFlows: number): void {
  const path = (...rest: Path): Path => taskPath(findings.net, task, ...rest);
  const branchPath = (index: number, to: string): Path =>
    path('next', task.split === 'xor' ? index : to);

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
    validateExpression(findings, task, expression, path('set', field));
  }
  task.next.forEach(({ to, when }, index) => {
    findings.expect('task or place', to, branchPath(index, to));
    if (when !== undefined) validateExpression(findings, task, when, branchPath(index, to), 'bool');
  });
  if (task.each) validateExpression(findings, task, task.each.in, path('each', 'in'), 'list');

  const rules = [
    ...workRules(task),
    ...flowRules(task, incomingFlows),
    ...nestRules(findings, task),
  ];
  for (const [broken, key, message, fix] of rules) {
    if (broken) findings.report('invalid-task', path(key), `"${task.name}" ${message}.`, fix);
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
  const { next, split, join, cancels } = task;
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
      typeof cancels === 'string' && next.length > 0,
      'next',
      `ends the ${String(cancels)}, so nothing can follow it`,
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
      detached && typeof task.cancels === 'string',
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

function validateExpression(
  findings: Findings,
  task: Task,
  source: string,
  path: Path,
  wanted?: 'bool' | 'list',
): void {
  const report = (message: string, fix: string): void =>
    findings.report('expression', path, message, fix);
  let expression: Expression;
  try {
    expression = compileExpression(source);
  } catch (error) {
    report(`${(error as Error).message}.`, 'Write it in CEL, as in total > 100 && kind == "rush".');
    return;
  }
  if (wanted && expression.type !== 'dyn' && !expression.type.startsWith(wanted)) {
    report(`\`${source}\` gives a ${expression.type}.`, `Make it give a ${wanted}.`);
  }

  // The list of `each` may come from a field that the instances themselves do not read.
  const visible = [...task.reads, ...writtenFields(task)].filter((name) => name !== task.each?.as);
  for (const name of expression.fields) {
    const declared = findings.knows('field', name);
    if (isReserved(name)) {
      if (declared) report(`CEL keeps the name "${name}" for itself.`, 'Rename the field.');
    } else if (!declared) {
      const fix = suggest(name, visible, `For text, write '"${name}"'. For a field, declare it.`);
      report(`There is no field "${name}".`, fix);
    } else if (wanted !== 'list' && !visible.includes(name)) {
      report(`"${task.name}" uses "${name}", which it does not read.`, 'Add it to "reads".');
    }
  }
}
