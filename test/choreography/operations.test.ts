import { describe, expect, it } from 'vitest';
import { World } from '../../src/simulation/world.js';
import { compiled, RELAY } from '../support/schemas.js';
import { schemaOf, simulate } from '../support/simulated.js';

const HOUR = 3_600_000;

describe('an operator', () => {
  it('suspends a case everywhere, and a result waits until it is resumed', () => {
    const { stage, claim, offered, act } = simulate(RELAY, { n: 1 });
    const first = claim('first');
    act('a', { kind: 'suspend' });
    expect(stage.complete(first, { id: first.id, output: { x: 1 } }).ok).toBe(true);
    expect(offered()).toEqual([]);
    expect(() => act('b', { kind: 'resume' })).toThrow('only it may resume');
    act('a', { kind: 'resume' });
    expect(offered()).toEqual(['second']);
  });

  it('suspends one task, and cannot touch those of a partner', () => {
    const { offered, act } = simulate(RELAY, { n: 1 });
    expect(offered()).toEqual(['first']);
    expect(() => act('a', { kind: 'skip', task: 'first' })).toThrow('a has no "first" under way');
    act('b', { kind: 'suspend', task: 'first' });
    expect(offered()).toEqual([]);
    act('b', { kind: 'resume', task: 'relay/first' });
    expect(offered()).toEqual(['first']);
  });

  it('skips and performs tasks, and is recorded with the reason', () => {
    const { stage, claim, offer, act, history } = simulate(RELAY, { n: 1 });
    const first = claim('first');
    act('b', { kind: 'skip', task: 'first', as: 'kim', reason: 'not needed' });
    expect(stage.complete(first, { id: first.id, output: { x: 1 } }).ok).toBe(false);
    expect(offer('second').input).toEqual({ x: null });
    expect(() => act('c', { kind: 'perform', task: 'second', output: { y: 'two' } })).toThrow(
      'must be number',
    );
    act('c', {
      kind: 'perform',
      task: 'second',
      output: { y: 2 },
      validFrom: '2029-06-01T00:00:00Z',
    });

    expect(offer('third').input).toEqual({ y: 2 });
    expect(history('b')).toContainEqual(
      expect.objectContaining({ detail: 'skip', task: 'first', by: 'kim', reason: 'not needed' }),
    );
    expect(history('c').filter(({ event }) => event === 'intervened')).toHaveLength(1);
    expect(history('a').find(({ event }) => event === 'learned')?.validFrom).toBe(
      '2029-06-01T00:00:00.000Z',
    );
  });

  it("corrects its own data, which mends a partner's guard, and history keeps both values", () => {
    const { perform, offered, act, history } = simulate(
      schemaOf(`
      data: { order: {} }
      start: enter
      tasks:
        enter: { role: b, writes: [order], next: sort }
        sort: { role: c, work: false, reads: [order], split: xor, next: [{ to: rush, when: order.urgent }] }
        rush: { role: a }`),
    );
    perform('enter', { order: {} });
    const correction = { kind: 'correct', field: 'order', value: { urgent: true } } as const;
    expect(() => act('c', correction)).toThrow('tutti ask CASE b');
    act('b', correction);
    expect(offered()).toEqual(['rush']);
    expect(history('c').flatMap(({ data }) => data ?? [])).toEqual([
      { order: {} },
      { order: { urgent: true } },
    ]);
  });

  it('moves the flow past its own tasks, and no further', () => {
    const { offered, act } = simulate(
      schemaOf(`
      data: { ok: {} }
      start: one
      tasks:
        one: { role: b, next: two }
        two: { role: b, writes: [ok], split: xor, next: [{ to: review, when: ok }, ship] }
        review: { role: c, next: archive }
        archive: { role: b }
        ship: { role: a }`),
    );
    expect(offered()).toEqual(['one']);
    expect(() => act('b', { kind: 'move', task: 'one', to: 'archive' })).toThrow(
      'It can go to two, review, ship',
    );
    act('b', { kind: 'move', task: 'one', to: 'review' });
    expect(offered()).toEqual(['review']);
  });

  it('asks a partner, who can dismiss the request', () => {
    const { stage, act } = simulate(RELAY, { n: 1 });
    act('a', { kind: 'ask', org: 'b', as: 'kim', reason: 'please hurry' });
    expect(stage.look().incidents).toEqual(['b: kim at a asks: please hurry']);
    act('b', { kind: 'dismiss' });
    expect(stage.look().incidents).toEqual([]);
  });
});

describe('responsible agents', () => {
  const policy = () => ({
    responsible: ['ann', 'ben', 'cy', 'di'],
    owner: 'olga',
    escalateAfterMs: HOUR,
  });

  it('pass work down the line when away, declining or too slow, as far as the owner', () => {
    const { world, act, detail } = simulate(RELAY, { n: 1 }, { policy });
    const assignee = () => (world.settle(), detail('b').work[0]?.assignee);
    expect(assignee()).toBe('ann');
    for (const agent of ['ben', 'ann']) world.call('b', { kind: 'presence', agent, away: true });
    expect(assignee()).toBe('cy');
    expect(() => act('b', { kind: 'decline', as: 'di' })).toThrow(
      'Nothing of that is assigned to di',
    );
    act('b', { kind: 'decline', as: 'cy' });
    world.peer('b').restart();
    expect(assignee()).toBe('di');
    world.sleep(10 * HOUR);
    expect(assignee()).toBe('olga');

    expect(() => act('b', { kind: 'reassign', to: 'eve', as: 'cy' })).toThrow('Only olga');
    expect(() => act('b', { kind: 'skip', task: 'first', as: 'eve' })).toThrow('Only ann or');
    act('b', { kind: 'reassign', to: 'eve', as: 'olga' });
    act('b', { kind: 'skip', task: 'first', as: 'eve' });
    expect([...world.peer('b').disk.agenda.keys()]).toEqual([]);
  });
});

describe('resources', () => {
  const schema = compiled(
    schemaOf(`
      data: { n: {}, kind: {} }
      input: [n, kind]
      start: sort
      tasks:
        sort:
          role: b
          work: false
          reads: [kind]
          split: xor
          next: [{ to: lift, when: kind == 1 }, { to: load, when: kind == 2 }, both]
        lift: { role: b, reads: [n], errors: { RESOURCE_LATE: later, RESOURCE_DENIED: later } }
        load: { role: b, reads: [n] }
        both: { role: b, reads: [n] }
        later: { role: b, reads: [n] }`),
  );
  const needs: Record<string, string[]> = {
    lift: ['crane'],
    load: ['dock'],
    both: ['dock', 'crane'],
  };

  function yard(kinds: number[], resources: Record<string, number>, waitAtMostMs?: number) {
    const policy = (_: string, task = '') => ({ needs: needs[task] ?? [], waitAtMostMs });
    const world = new World({ orgs: ['a', 'b', 'c'], policy, resources });
    world.deploy(schema);
    for (const [n, kind] of kinds.entries()) {
      world.call('a', { kind: 'start', schema: 'case', input: { n, kind } });
      world.sleep(1);
    }
    const offers = () => (world.settle(), world.peer('b').offers());
    const finishAll = () => {
      const items = offers();
      for (const { id } of items) {
        world.call('b', { kind: 'claim', id, leaseMs: HOUR });
        world.call('b', { kind: 'complete', id, completion: { id }, byHandler: false });
      }
      world.peer('b').restart();
      return items.map(({ task, input }) => `${task} ${String(input.n)}`).sort();
    };
    return { world, finishAll };
  }

  it('are shared between cases in fair order, through restarts, with no deadlock over two', () => {
    const { finishAll } = yard([1, 2, 3, 1, 3, 2], { crane: 1, dock: 1 });
    expect(Array.from({ length: 6 }, finishAll)).toEqual([
      ['lift 0', 'load 1'],
      ['both 2'],
      ['lift 3'],
      ['both 4'],
      ['load 5'],
      [],
    ]);
  });

  it('take the declared flow when denied or late, and are an incident without one', () => {
    expect(yard([1], { crane: 0 }).finishAll()).toEqual(['later 0']);
    const { world, finishAll } = yard([1, 1, 2, 2], { crane: 1, dock: 1 }, HOUR);
    world.sleep(HOUR);
    expect(finishAll()).toEqual(['later 1', 'lift 0', 'load 2']);
    expect([...world.peer('b').disk.cases.values()].map(({ incidents }) => incidents)).toEqual([
      0, 0, 0, 1,
    ]);
  });
});

describe('mending', () => {
  const schema = schemaOf(`
      data: { price: {} }
      start: quote
      tasks:
        quote: { role: b, writes: [price], undo: unquote, next: pack }
        unquote: { role: b, reads: [price] }
        pack: { role: b, reads: [price], next: bill }
        bill: { role: a, reads: [price], next: ship }
        ship: { role: c }`);

  it('lets an undo at a partner go ahead without a value that was only supplied here', () => {
    const { act, perform, offer } = simulate(
      schemaOf(`
      data: { x: {} }
      start: write
      tasks:
        write: { role: a, writes: [x], next: use }
        use: { role: b, reads: [x], undo: revert, next: last }
        revert: { role: c, reads: [x] }
        last: { role: a }`),
    );
    act('a', { kind: 'skip', task: 'write', reason: 'test' });
    act('b', { kind: 'correct', field: 'x', value: 1, reason: 'test' });
    perform('use');
    act('a', { kind: 'cancel' });
    expect(offer('revert').input).toEqual({ x: null });
  });

  it('tells an undo both what the work gave and what it was corrected to', () => {
    const { stage, perform, act, offer } = simulate(schema);
    perform('quote', { price: 10 });
    for (const value of [400, 500]) act('b', { kind: 'correct', field: 'price', value });
    stage.cancel();
    expect(offer('unquote')).toMatchObject({
      input: { price: 500 },
      undoes: { output: { price: 10 } },
    });
  });

  it('supplies what skipped work has left out, as often as it takes', () => {
    const { act, offer } = simulate(schema);
    act('b', { kind: 'skip', task: 'quote' });
    for (const value of [5, 500]) act('b', { kind: 'correct', field: 'price', value });
    expect(offer('pack').input).toEqual({ price: 500 });
  });

  it('undoes withdrawn work without waiting for a worker that is gone', () => {
    const { claim, act, detail, offer } = simulate(schema);
    const { id } = claim('quote');
    act('a', { kind: 'cancel' });
    expect(detail('b').work).toMatchObject([{ id, state: 'settling' }]);
    act('b', { kind: 'skip', task: 'quote' });
    expect(offer('unquote').undoes).toEqual({ id, outcome: 'unknown' });
  });

  it('keeps each request of a partner', () => {
    const { act, detail } = simulate(schema);
    for (const reason of ['wrong address', 'hurry']) act('a', { kind: 'ask', org: 'b', reason });
    expect(detail('b').incidents).toHaveLength(2);
  });

  it('leaves no trace of a dry run, and names the task of a rollback only to those who know it', () => {
    const { world, perform, act, change, detail, history } = simulate(schema);
    perform('quote', { price: 10 });
    world.sleep(HOUR);
    const before = [detail('b'), history('b')];
    change({ kind: 'rollback', to: 'quote' });
    expect([detail('b'), history('b')]).toEqual(before);

    act('a', { kind: 'rollback', to: 'quote', apply: true } as never);
    const told = (org: string) => history(org).find(({ event }) => event === 'intervened')?.detail;
    expect(['a', 'b', 'c'].map(told)).toEqual([
      'rollback to quote',
      'rollback to quote',
      'rollback',
    ]);
  });
});
