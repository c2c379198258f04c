import { describe, expect, it } from 'vitest';
import { stringify, parse } from 'yaml';
import { checkSchema } from '../../src/partition/overview.js';
import { durationMs } from '../../src/schema/duration.js';
import { RELAY } from '../support/schemas.js';

const problemsIn = (text: string) =>
  checkSchema(text).problems.map(({ line, message, fix }) => `${line}: ${message} ${fix}`);
const withTask = (task: string) =>
  `name: s\nroles: [a]\ndata: { n: {}, optional: {} }\nstart: t\ntasks:\n  t: { ${task} }\n  u: { role: a }`;

describe('mistakes', () => {
  it('are reported all together, each with its line and a likely fix', () => {
    expect(
      problemsIn(`name: order
roles: [buyer, seller]
data: { price: { type: nubmer }, total: {} }
start: qoute
tasks:
  quote:
    role: seler
    wirtes: [price]
    reads: total
    next: [pay, shipp]
  pay:
    role: buyer
    reads: [prize]
    split: xor
    next:
      - { to: ship, when: total > 1 }
  ship: { role: seller }
`),
    ).toEqual([
      expect.stringMatching(/^3: The type of "price" is not usable/),
      '4: There is no task or place "qoute". Did you mean "quote"?',
      '7: There is no role "seler". Did you mean "seller"?',
      expect.stringMatching(/^8: .*"wirtes".* Did you mean "writes"\?/),
      '9: tasks.quote.reads must be a list. Write [total].',
      '10: There is no task or place "shipp". Did you mean "ship"?',
      '13: There is no field "prize". Did you mean "price"?',
      '16: "pay" uses "total", which it does not read. Add it to "reads".',
    ]);
  });

  it.each([
    ['role: a, priority: 1', 'does not support'],
    ['next: u', 'has no role'],
    ['role: a, next: [{ to: u, when: true }]', 'split takes every branch'],
    ['role: a, split: xor, next: [u, t]', 'several branches without "when"'],
    ['role: a, work: false, writes: [n]', 'no work that could write'],
    ['role: a, join: 3', 'only 1 lead to it'],
    ['role: a, after: 5 minutes', 'ISO 8601'],
    ['role: a, cancels: case, next: u', 'nothing can follow'],
    ['role: a, set: { n: n + }', 'Unexpected token'],
    ['role: a, set: { n: approved }', `write '"approved"'`],
    ['role: a, reads: [optional], set: { n: optional }', 'CEL keeps the name "optional"'],
    ['role: a, split: xor, next: [{ to: u, when: 1 + 1 }]', 'Make it give a bool'],
    ['role: a, split: xor, next: [{ to: u, when: !n }]', 'quote any text'],
    ['role: a, role: a', 'given twice'],
  ])('include { %s }', (task, expected) => {
    expect(problemsIn(withTask(task))).toEqual([expect.stringContaining(expected)]);
  });

  it.each([
    ['an empty file', '', 'must be a map'],
    ['a tab', 'name: s\ntasks:\n\tt: {}', 'Indent with spaces'],
    ['an oversized file', `# ${'x'.repeat(3e6)}`, 'larger than'],
    ['deep nesting', '['.repeat(500) + ']'.repeat(500), 'nested more than'],
    ['an alias that contains itself', 'data: &a { x: *a }', 'aliases cannot be expanded'],
  ])('include %s', (_, text, expected) => {
    expect(problemsIn(text)[0]).toContain(expected);
  });
});

describe('the version', () => {
  const { version } = checkSchema(RELAY);

  it('is the same however the schema is written', () => {
    const source = parse(RELAY);
    source.tasks = Object.fromEntries(Object.entries(source.tasks).reverse());
    Object.assign(source.tasks.first, {
      description: 'Goes first.',
      split: 'and',
      next: ['second'],
    });
    const spellings = [
      JSON.stringify(source, null, '\t'),
      stringify(source),
      `\ufeff# Note\n${RELAY}`.replaceAll('\n', '\r\n'),
      RELAY.replaceAll('\n', '\r'),
    ];
    expect(version).toMatch(/^[0-9a-f]{16}$/);
    for (const text of spellings) expect(checkSchema(text).version).toBe(version);
  });

  it('changes with the meaning', () => {
    const changed = [
      RELAY.replace('role: c', 'role: b'),
      RELAY.replace('type: number', 'type: integer'),
    ];
    expect(new Set([version, ...changed.map((text) => checkSchema(text).version)]).size).toBe(3);
  });
});

it.each([
  ['P2D', 172_800_000],
  ['P1WT1H30M', 610_200_000],
  ['PT3.5S', 3500],
  ['P1M', NaN],
  ['P1D12H', NaN],
  ['PT', NaN],
])('reads the duration %s', (text, ms) => expect(durationMs(text)).toBe(ms));

it.each([
  ['after a key', RELAY.replace('role: c', 'role:\u00a0c')],
  ['as indentation', RELAY.replace('\n  first', '\n\u00a0\u00a0first')],
])('names a no-break space %s', (_where, text) => {
  expect(
    checkSchema(text)
      .problems.map(({ fix }) => fix)
      .join(),
  ).toContain('no-break space');
});
