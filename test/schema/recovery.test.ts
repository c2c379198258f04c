import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { checkSource } from '../../src/schema/check.js';
import { schemaOf } from './analysis/schemas.js';

/** Each mistake as "path: message". Tasks that no flow reaches are of no concern here. */
function mistakes(tasks: string, rest = '{}'): string[] {
  const source = { ...schemaOf(`tasks: { ${tasks} }`), ...(parse(rest) as object) };
  const { verdict, problems } = checkSource(source);
  if (verdict !== 'invalid') return [];
  return problems.map(({ path, message }) => `${path.join('.')}: ${message}`);
}

describe('errors and fails', () => {
  test.each([
    ['t: { errors: { E: gone } }', 'tasks.t.errors.E.gone: There is no task or place "gone".'],
    [
      't: { work: false, errors: { E: t } }',
      'tasks.t.errors: "t" has no work or subnet that could fail.',
    ],
    [
      `t: { each: { in: '[1]', as: i, wait: false }, errors: { E: t } }`,
      'tasks.t.each: "t" goes on at once, so it has no errors or deadline of its own.',
    ],
    [
      't: { fails: E, cancels: [t] }',
      'tasks.t.cancels: "t" fails the case, which cancels everything.',
    ],
    ['t: { fails: E, next: t }', 'tasks.t.next: "t" ends the case, so nothing can follow it.'],
  ])('%s', (tasks, mistake) => {
    expect(mistakes(tasks)).toEqual([mistake]);
  });
});

describe("a task's deadline", () => {
  test.each([
    ['next: t', ': A deadline needs either "after" or "at".'],
    ['after: PT1S, at: x, next: t', ': A deadline needs either "after" or "at".'],
    ['after: soon, next: t', '.after: This is no valid duration.'],
    ['after: PT1S, next: gone', '.next.gone: There is no task or place "gone".'],
    [
      'after: PT1S, every: PT1S, next: t',
      ': "t" is withdrawn at its deadline, so that cannot repeat.',
    ],
    [
      'after: PT1S, keep: true, every: PT0.099S, next: t',
      ': "t" has no valid interval of 100 ms or more.',
    ],
    [
      'after: PT1S, keep: true, every: often, next: t',
      ': "t" has no valid interval of 100 ms or more.',
    ],
    [`at: '1.5', next: t`, '.at: `1.5` gives a value of type double.'],
    ['at: gone, next: t', '.at: There is no field "gone".'],
    [`at: 'previous("x")', next: t`, '.at: Only guards and "set" can ask about the past.'],
  ])('{ %s }', (keys, mistake) => {
    expect(mistakes(`t: { deadline: { ${keys} } }`)).toEqual([`tasks.t.deadline${mistake}`]);
  });

  test.each([
    'after: PT1S, keep: true, every: PT0.1S',
    'at: x',
    `at: 'timestamp(x) + duration("1h")'`,
    `at: '"2030-01-01T00:00:00Z"'`,
  ])('may be { %s }', (keys) => {
    expect(mistakes(`t: { deadline: { ${keys}, next: u } }, u: {}`)).toEqual([]);
  });

  test('needs something that can be late', () => {
    expect(mistakes('t: { after: PT1S, deadline: { after: PT1S, next: t } }')).toEqual([
      'tasks.t.deadline: "t" has no work or subnet that could be late.',
    ]);
  });
});

describe('undo', () => {
  const apart = '"u" is the undo of another task, so it can have no other part in the net.';

  test.each([
    ['t: { undo: gone }', 'tasks.t.undo: There is no task "gone".'],
    ['t: { work: false, undo: u }, u: {}', 'tasks.t.undo: "t" has no work or subnet to take back.'],
    ['t: { final: true, undo: u }, u: {}', 'tasks.t.undo: "t" is final, and so is never undone.'],
    ['t: { undo: u, next: u }, u: {}', `tasks.t.next.u: ${apart}`],
    ['t: { undo: u, errors: { E: u } }, u: {}', `tasks.t.errors.E.u: ${apart}`],
    ['t: { undo: u }, u: { writes: [x] }', 'tasks.u.role: "u" is an undo, and does more.'],
    ['t: { undo: u }, u: { role: nobody }', 'tasks.u.role: There is no role "nobody".'],
    ['t: { undo: u }, u: { reads: [item] }', 'tasks.u.reads.item: There is no field "item".'],
    ['t: { undoes: [gone] }', 'tasks.t.undoes.gone: There is no task "gone".'],
    ['t: { next: v }, v: { undoes: t }', 'tasks.v.undoes.t: "v" undoes "t", which has no undo.'],
  ])('%s', (tasks, mistake) => {
    expect(mistakes(tasks)).toEqual([mistake]);
  });

  test('may read the item of the instance that it undoes', () => {
    expect(mistakes(`t: { each: { in: '[1]', as: item }, undo: u }, u: { reads: [item] }`)).toEqual(
      [],
    );
  });
});

describe("the case's rules", () => {
  test.each([
    ['cancel: { by: [nobody] }', 'cancel.by.nobody: There is no role "nobody".'],
    ['cancel: { until: gone }', 'cancel.until: There is no task "gone".'],
    ['deadline: { fails: LATE }', 'deadline: A deadline needs either "after" or "at".'],
    ['deadline: { after: soon }', 'deadline.after: This is no valid duration.'],
    ['deadline: { at: x }', 'deadline.at: "deadline" uses "x", which it does not read.'],
  ])('%s', (keys, mistake) => {
    expect(mistakes('t: {}', keys)).toEqual([mistake]);
  });

  test('may use the input', () => {
    expect(
      mistakes('t: {}', '{ input: [x], deadline: { at: x }, cancel: { by: [a], until: t } }'),
    ).toEqual([]);
  });
});

describe('asking about the past', () => {
  const setting = (expression: string): string[] =>
    mistakes(`t: { reads: [x], set: { x: '${expression}' } }`);

  test.each(['previous("x")', 'runs("t") + 1', 'completed("t")'])(
    '%s is allowed in "set"',
    (expression) => {
      expect(setting(expression)).toEqual([]);
    },
  );

  test.each([
    ['runs("gone")', 'There is no task "gone".'],
    ['completed("gone")', 'There is no task "gone".'],
    ['previous("gone")', 'There is no field "gone".'],
    ['previous("y")', '"t" uses "y", which it does not read.'],
  ])('%s is not', (expression, message) => {
    expect(setting(expression)).toEqual([`tasks.t.set.x: ${message}`]);
  });

  test('a guard must still give a bool', () => {
    const guarded = (when: string): string[] =>
      mistakes(`t: { split: xor, next: [{ to: t, when: '${when}' }] }`);
    expect(guarded('runs("t") < 3')).toEqual([]);
    expect(guarded('[runs("t")]')).toEqual([
      expect.stringMatching(/^tasks.t.next.0: .* gives a value of type list/),
    ]);
  });

  test('the list of "each" may not', () => {
    expect(mistakes(`t: { each: { in: '[runs("t")]', as: i } }`)).toEqual([
      'tasks.t.each.in: Only guards and "set" can ask about the past.',
    ]);
  });
});
