import { describe, expect, it } from 'vitest';
import { ALL_FAULTS } from '../../src/simulation/faults.js';
import { compiled } from '../support/schemas.js';
import { schemaOf, simulate } from '../support/simulated.js';

describe('a rollback', () => {
  const schema = schemaOf(`
      data: { price: {}, room: {}, flight: {} }
      output: [price, room]
      start: quote
      tasks:
        quote: { role: b, writes: [price], next: [hotel, air] }
        hotel: { role: b, reads: [price], writes: [room], undo: unbook, next: haggle }
        haggle: { role: c, reads: [price], writes: [price], next: confirm }
        air: { role: c, writes: [flight], next: confirm }
        confirm: { role: a, join: and, reads: [price, flight], undo: retract, next: issue }
        issue: { role: c, final: true, next: file }
        file: { role: a }
        unbook: { role: b, reads: [room] }
        retract: { role: a }`);

  function advanced(options = {}) {
    const run = simulate(schema, {}, options);
    run.perform('quote', { price: 10 });
    run.perform('hotel', { room: 1 });
    run.perform('air', { flight: 'F1' });
    run.perform('haggle', { price: 8 });
    run.perform('confirm');
    return run;
  }

  it('names what it would do, and work that has no undo, before anything changes', () => {
    const { change, offered } = advanced();
    const { applied, findings } = change({ kind: 'rollback', to: 'hotel' });
    expect(findings.map(({ kind, org, subject }) => `${kind} ${org} ${subject}`).sort()).toEqual([
      'no-undo c haggle',
      'undo a confirm',
      'undo b hotel',
      'withdraw c issue',
    ]);
    expect([
      applied,
      change({ kind: 'rollback', to: 'hotel', apply: true }).applied,
      offered(),
    ]).toEqual([false, false, ['issue']]);
  });

  it('undoes later work, restores the data, and leaves a parallel branch alone, under any faults', () => {
    for (let seed = 0; seed < 15; seed++) {
      const { world, stage, perform, offer, offered, history } = advanced({
        seed,
        faults: ALL_FAULTS,
      });
      const before = history('b');
      world.call('a', {
        kind: 'rollback',
        id: stage.caseId,
        to: 'hotel',
        apply: true,
        force: true,
      });
      world.sleep(10_000);
      for (const task of ['retract', 'unbook']) {
        expect(offered()).toEqual([task]);
        perform(task);
      }
      expect(offer('hotel').input).toEqual({ price: 10 });
      perform('hotel', { room: 2 });
      perform('haggle', { price: 9 });
      expect(offer('confirm').input).toEqual({ price: 9, flight: 'F1' });
      for (const task of ['confirm', 'issue', 'file']) perform(task);
      expect(stage.look()).toMatchObject({ status: 'completed', output: { price: 9, room: 2 } });
      expect(history('b').slice(0, before.length)).toEqual(before);
    }
  });

  it('is refused past a final task, to a task that has not run, while a partner is down, or from a partner', () => {
    const { world, stage, perform, change, offered } = advanced();
    const objections = (to: string) => {
      const { applied, findings } = change({ kind: 'rollback', to, apply: true, force: true });
      return [
        applied,
        ...findings.filter(({ kind }) => kind === 'objection').map(({ subject }) => subject),
      ];
    };
    perform('issue');
    expect(objections('hotel')).toEqual([false, '"issue" is final']);
    expect(objections('nothing')).toEqual([false, expect.stringContaining('has not started')]);
    expect(() => world.call('b', { kind: 'rollback', id: stage.caseId, to: 'quote' })).toThrow(
      'Only a',
    );
    world.peer('c').crash();
    expect(objections('file')).toEqual([false, 'c did not answer']);
    expect(offered()).toEqual(['file']);
  });
});

describe('a migration', () => {
  const version = (tasks: string) =>
    schemaOf(`
      data: { note: {}, weight: {} }
      start: open
      tasks:
        open: { role: a, writes: [note], next: [pack, pay] }
        pay: { role: c, next: ship }
        ${tasks.replaceAll('; ', '\n        ')}`);
  const first = version(
    'pack: { role: b, writes: [weight], next: ship }; ship: { role: b, join: and }',
  );

  function waitingAtJoin(second: string, options = {}) {
    const run = simulate(first, {}, options);
    run.perform('open', { note: 'fragile' });
    run.perform('pack', { weight: 3 });
    run.world.deploy(compiled(second));
    return run;
  }

  it('keeps a token at its join, and brings earlier data to a new reader, under any faults', () => {
    const second = version(
      'pack: { role: b, writes: [weight], next: ship }; ship: { role: b, join: and, next: insure }; insure: { role: c, reads: [note, weight] }',
    );
    for (let seed = 0; seed < 15; seed++) {
      const { world, stage, perform, offer, change, detail } = waitingAtJoin(second, {
        seed,
        faults: ALL_FAULTS,
      });
      const versions = () => new Set(world.orgs.map((org) => detail(org).version));
      const { id } = offer('pay');
      expect(change({ kind: 'migrate' }).findings).toContainEqual({
        kind: 'keep',
        org: 'b',
        subject: 'the token from "pack" to "ship"',
      });
      expect(versions()).toEqual(new Set([compiled(first).version]));
      expect(change({ kind: 'migrate', apply: true }).applied).toBe(true);
      expect(versions()).toEqual(new Set([compiled(second).version]));

      expect(offer('pay').id).toBe(id);
      perform('pay');
      perform('ship');
      expect(offer('insure').input).toEqual({ note: 'fragile', weight: 3 });
      perform('insure');
      expect(stage.look().status).toBe('completed');
    }
  });

  it('names a token that has no place in the new version, and moves nobody', () => {
    const second = version(
      'pack: { role: b, writes: [weight], next: seal }; seal: { role: b, next: ship }; ship: { role: b, join: and }',
    );
    const { world, stage, perform, change, detail } = waitingAtJoin(second);
    const subject = 'the token from "pack" to "ship" has no place in the new version';
    expect(change({ kind: 'migrate', apply: true })).toMatchObject({
      applied: false,
      findings: expect.arrayContaining([{ kind: 'objection', org: 'b', subject }]),
    });
    expect(world.orgs.map((org) => detail(org).version)).toEqual(
      Array(3).fill(compiled(first).version),
    );
    perform('pay');
    perform('ship');
    expect(stage.look().status).toBe('completed');
  });
});
