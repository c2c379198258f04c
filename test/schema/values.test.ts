import { describe, expect, it } from 'vitest';
import { compileExpression } from '../../src/schema/expression.js';
import { compileField } from '../../src/schema/field-types.js';
import { type Json, toJson } from '../../src/schema/json.js';

/** Takes a backtracking engine longer than any test would wait. */
const [EVIL_PATTERN, EVIL_TEXT] = ['^(a+)+$', `${'a'.repeat(200)}!`];

describe('expressions', () => {
  const fields = new Map<string, Json>(Object.entries({ n: 3, list: [1, 2, 3], text: EVIL_TEXT }));

  it.each([
    ['n + 1', 4],
    ['10 - n * 2', 4],
    ['n / 2', 1.5],
    ['n > 5 ? 0 : n > 4 ? -1 : 4.95', 4.95],
    ['(n > 1 ? (-2) : 0.5) + (n > 5 ? 2.5 : size(list))', 1],
    ['n % 2 == 1', true],
    ['size(list) == n && n == size(list) && !(n != size(list))', true],
    ['list[n - 1]', 3],
    ['type(list) == list && type(n) != string', true],
    ['list.map(x, x * n)', [3, 6, 9]],
    ['{"count": size(list), "tags": [1, "a"]}', { count: 3, tags: [1, 'a'] }],
    ['timestamp("2030-01-01T00:00:00Z") + duration("24h")', '2030-01-02T00:00:00.000Z'],
    [`text.matches("${EVIL_PATTERN}") || !(text + "matches").matches("a!m")`, false],
  ])('give %s = %j', (source, expected) => {
    expect(compileExpression(source).evaluate(fields)).toEqual(expected);
  });

  it('name the fields that they use, but not the variables that they bind', () => {
    expect(compileExpression('list.all(x, x < limit) && cel.bind(y, n, y > x)').fields).toEqual([
      'list',
      'limit',
      'n',
      'x',
    ]);
  });
});

describe('field types', () => {
  it.each([
    [{ type: 'string', pattern: EVIL_PATTERN }, EVIL_TEXT, '"f" must match pattern'],
    [
      { properties: { at: { format: 'date' } } },
      { at: 'today' },
      '"f/at" must match format "date"',
    ],
    [{ enum: ['a', 'b'] }, 'c', '["a","b"]'],
    [{ multipleOf: 0.01 }, 19.995, 'multiple of 0.01'],
  ])('refuse what %j does not allow', (type, value, complaint) => {
    expect(compileField(type)(value, 'f')).toContain(complaint);
  });

  it('take a price in cents as a multiple of 0.01', () => {
    expect(compileField({ multipleOf: 0.01 })(19.99, 'f')).toBeUndefined();
  });

  it('refuse a mistyped keyword, which would otherwise check nothing', () => {
    expect(() => compileField({ type: 'number', minimun: 0 })).toThrow('minimun');
    expect(() => compileField({ type: 'text' })).toThrow('"object","string"]');
  });
});

describe('values', () => {
  const cyclic: unknown[] = [];
  cyclic.push(cyclic);

  it.each([
    [{ id: 2 ** 53 }, 'send it as a string'],
    [[NaN], 'NaN'],
    [{ at: 1n }, 'bigint'],
    [new Map([[1, 2]]), 'Map'],
    [[undefined], 'undefined'],
    [cyclic, 'nested more than 64'],
  ])('are refused where JSON would change them: %#', (value, reason) => {
    expect(() => toJson(value, 'f')).toThrow(reason);
  });

  it('may hold dates and absent properties', () => {
    expect(toJson({ at: new Date(0), none: undefined }, 'f')).toBe(
      '{"at":"1970-01-01T00:00:00.000Z"}',
    );
  });
});
