import { describe, expect, it } from 'vitest';
import { Partition } from '#proto';
import { checkSchema } from '../../src/partition/overview.js';
import { compiled, scenarioFiles } from '../support/schemas.js';
import { framesSent, simulate } from '../support/simulated.js';

const reportOn = (prefix: string) =>
  checkSchema(JSON.stringify(scenarioFiles.find(({ file }) => file.startsWith(prefix))?.schema));

describe('a partition', () => {
  it("names its role's tasks, fields and neighbours, and nothing beyond", () => {
    const { partitions } = compiled(`
      name: order
      roles: [buyer, seller, carrier, auditor]
      data: { goods: {}, margin: { description: confidential }, invoice: {} }
      input: [goods]
      start: haggle
      tasks:
        haggle: { role: seller, writes: [margin], split: xor, next: [{ to: packing, when: margin > 17 }, scrutiny] }
        packing: { role: seller, next: shipping }
        shipping: { role: carrier, reads: [goods], next: billing }
        billing: { role: seller, reads: [margin], writes: [invoice], next: scrutiny }
        scrutiny: { role: auditor, reads: [invoice] }
    `);
    const carrier = partitions.find(({ role }) => role === 'carrier') as Partition;
    const text = Buffer.from(Partition.encode(carrier).finish()).toString('latin1');
    for (const known of ['shipping', 'goods', 'packing', 'billing']) expect(text).toContain(known);
    for (const secret of ['haggle', 'scrutiny', 'auditor', 'margin', 'confidential', 'invoice']) {
      expect(text).not.toContain(secret);
    }
  });
});

describe('a value', () => {
  const receivedBy = (world: Parameters<typeof framesSent>[0], org: string) =>
    framesSent(world).flatMap(({ to, frame }) =>
      to === org ? frame.values.flatMap(({ json }) => json ?? []) : [],
    );

  it('goes only to roles whose reads can see that write', () => {
    const { world, perform } = simulate(`
      name: drafts
      roles: [a, b, c]
      data: { price: {} }
      start: draft
      tasks:
        draft: { role: a, writes: [price], next: comment }
        comment: { role: b, reads: [price], next: settle }
        settle: { role: a, writes: [price], next: pay }
        pay: { role: c, reads: [price] }
    `);
    perform('draft', { price: 10 });
    perform('comment');
    perform('settle', { price: 20 });
    expect([receivedBy(world, 'b'), receivedBy(world, 'c')]).toEqual([['10'], ['20']]);
  });

  it("passes by a subnet's manager, in both directions", () => {
    const { world, stage, perform } = simulate(
      `
      name: delegated
      roles: [a, b, c]
      data: { brief: {}, answers: {} }
      input: [brief]
      output: [answers]
      start: manage
      tasks:
        manage: { role: b, each: { in: '[1, 2]', as: seat }, net: inner, reads: [brief], writes: [answers] }
      nets:
        inner: { start: answer, tasks: { answer: { role: c, reads: [brief], writes: [answers] } } }
      `,
      { brief: 'private' },
    );
    perform('answer', { answers: 'yes' });
    perform('answer', { answers: 'no' });
    expect(stage.look().output).toEqual({ answers: ['yes', 'no'] });
    expect([receivedBy(world, 'b'), receivedBy(world, 'c')]).toEqual([[], ['"private"']]);
  });
});

describe('regions', () => {
  it.each([
    'wcp01',
    'wcp02',
    'wcp04',
    'wcp06',
    'wcp08',
    'wcp09',
    'wcp10',
    'wcp13',
    'wcp14',
    'wcp20',
  ])('are not needed for %s', (prefix) => expect(reportOn(prefix).regions).toEqual([]));

  it.each([
    ['wcp16', ['accept', 'expire', 'withdraw'], 'deferred choice at "open"'],
    ['wcp17', ['scan', 'weigh'], 'mutex "parcel"'],
    ['wcp18', ['amend', 'close', 'ship'], 'milestone "unshipped"'],
    ['wcp19', ['dig', 'fork', 'found', 'search'], '"found" cancels'],
    ['figure-2-flat', ['A', 'B', 'BC', 'C'], 'OR-join "BC"'],
  ])('hold no more than they must in %s', (prefix, tasks, reason) => {
    expect(reportOn(prefix).regions).toMatchObject([
      { tasks, reasons: expect.arrayContaining([reason]) },
    ]);
  });

  const race = (top: string, left: string, right: string) => `
    name: race
    roles: [a, b, c, notary]
    ${top}
    start: begin
    places: { open: { next: [left, right] } }
    tasks:
      begin: { role: a, next: open }
      left: { role: b, ${left} }
      right: { role: c, ${right} }
  `;

  it.each([
    ['', 'manager: notary', ['left', 'right']],
    ['manager: notary', '', ['begin', 'left', 'right']],
  ])('go to the manager that the author names: "%s" "%s"', (top, left, tasks) => {
    expect(checkSchema(race(top, left, '')).regions).toMatchObject([{ manager: 'notary', tasks }]);
    const { stage, perform } = simulate(race(top, left, ''));
    perform('begin');
    perform('right');
    expect(stage.look().status).toBe('completed');
  });

  it('cannot have two managers', () => {
    const { verdict, problems } = checkSchema(race('', 'manager: a', 'manager: b'));
    expect({ verdict, problems }).toMatchObject({
      verdict: 'invalid',
      problems: [{ code: 'two-managers', line: 9 }],
    });
  });
});
