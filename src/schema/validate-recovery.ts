/** Checks the keys for what can go wrong: errors, deadlines, undo and cancellation. */
import { isDeepStrictEqual } from 'node:util';
import { DURATION_FORMAT } from './duration.js';
import type { Findings } from './findings.js';
import type { Due, Task } from './model.js';
import { normalizeTask } from './normalize.js';
import { type Path, suggest, taskPath } from './problem.js';
import { type Usage, validateExpression } from './validate-expression.js';
import { enforce, type Rule, validateTask } from './validate-task.js';

const SHORTEST_REPEAT_MS = 100;

export function validateCaseRules(findings: Findings): void {
  const { cancel, deadline, input } = findings.schema;
  for (const role of cancel.by) findings.expect('role', role, ['cancel', 'by', role]);
  findings.expect('task', cancel.until, ['cancel', 'until']);
  if (deadline)
    validateDue(findings, deadline, ['deadline'], {
      fields: input,
      owner: 'deadline',
      listedIn: 'input',
    });
}

export function validateRecovery(findings: Findings): void {
  const { net } = findings;
  const undoable = new Set(net.tasks.flatMap(({ name, undo }) => (undo === undefined ? [] : name)));
  const undoTasks = new Set(net.undoTasks.map(({ name }) => name));

  for (const task of net.tasks) {
    const { name, errors, deadline, undo, undoes } = task;
    const path = (...rest: Path): Path => taskPath(net, task, ...rest);
    for (const { code, next } of errors) {
      for (const to of next) findings.expect('task or place', to, path('errors', code, to));
    }
    if (deadline) validateDue(findings, deadline, path('deadline'));
    for (const to of deadline?.next ?? [])
      findings.expect('task or place', to, path('deadline', 'next', to));
    if (undo !== undefined && !undoTasks.has(undo)) {
      const fix = suggest(
        undo,
        net.tasks.map((other) => other.name),
        'Declare it under tasks.',
      );
      findings.report('unknown-name', path('undo'), `There is no task "${undo}".`, fix);
    }
    for (const other of undoes) {
      findings.expect('task', other, path('undoes', other));
      if (!findings.knows('task', other) || undoable.has(other)) continue;
      const message = `"${name}" undoes "${other}", which has no undo.`;
      findings.report('invalid-task', path('undoes', other), message, `Give "${other}" an "undo".`);
    }
    enforce(findings, task, recoveryRules(task));
  }

  for (const task of net.undoTasks) {
    const { name, role, reads } = task;
    const plain = normalizeTask(name, { role, reads });
    const fix = 'Give it only "role" and "reads".';
    enforce(findings, task, [
      [!isDeepStrictEqual(task, plain), 'role', 'is an undo, and does more', fix],
    ]);
    // The item of the multiple-instance task that it undoes is a field for it too.
    const items = net.tasks.flatMap(({ undo, each, net: subnet }) =>
      undo === name && !subnet ? (each?.as ?? []) : [],
    );
    validateTask(findings, { ...plain, reads: reads.filter((field) => !items.includes(field)) }, 0);
  }
}

function recoveryRules(task: Task): Rule[] {
  const { work, net, errors, deadline, undo, fails, each } = task;
  const automatic = !work && net === undefined;
  const nothing = 'has no work or subnet';
  return [
    [automatic && errors.length > 0, 'errors', `${nothing} that could fail`, 'Remove "errors".'],
    [automatic && !!deadline, 'deadline', `${nothing} that could be late`, 'Remove "deadline".'],
    [automatic && undo !== undefined, 'undo', `${nothing} to take back`, 'Remove "undo".'],
    [
      task.final && undo !== undefined,
      'undo',
      'is final, and so is never undone',
      'Remove one of the two.',
    ],
    [
      fails !== undefined && !!task.cancels,
      'cancels',
      'fails the case, which cancels everything',
      'Remove "cancels".',
    ],
    [
      each?.wait === false && (errors.length > 0 || !!deadline),
      'each',
      'goes on at once, so it has no errors or deadline of its own',
      'Put them on a task in a subnet.',
    ],
    [
      deadline?.everyMs !== undefined && !deadline.keep,
      'deadline',
      'is withdrawn at its deadline, so that cannot repeat',
      'Add "keep: true".',
    ],
    [
      !((deadline?.everyMs ?? Infinity) >= SHORTEST_REPEAT_MS),
      'deadline',
      `has no valid interval of ${SHORTEST_REPEAT_MS} ms or more`,
      DURATION_FORMAT,
    ],
  ];
}

function validateDue(
  findings: Findings,
  { afterMs, at }: Due,
  path: Path,
  visible?: Usage['visible'],
): void {
  if ((afterMs === undefined) === (at === undefined)) {
    findings.report(
      'deadline',
      path,
      'A deadline needs either "after" or "at".',
      'Give it one of the two.',
    );
  }
  if (Number.isNaN(afterMs))
    findings.report('deadline', [...path, 'after'], 'This is no valid duration.', DURATION_FORMAT);
  if (at === undefined) return;
  validateExpression(findings, at, [...path, 'at'], {
    visible,
    gives: ['timestamp', 'google.protobuf.Timestamp', 'string'],
  });
}
