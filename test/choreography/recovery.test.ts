import { describe, expect, it } from 'vitest';
import { ALL_FAULTS } from '../../src/simulation/faults.js';
import { schemaOf, simulate } from '../support/simulated.js';

const HOUR = 3_600_000;

describe('business errors', () => {
  const schema = schemaOf(`
      data: { lines: {} }
      input: [lines]
      start: pick
      tasks:
        pick: { role: b, each: { in: lines, as: line }, net: one, errors: { NO_STOCK: apologize }, next: bill }
        apologize: { role: a, fails: SOLD_OUT }
        bill: { role: a }
      nets:
        one: { start: fetch, tasks: { fetch: { role: c, reads: [line] } } }`);

  it('rise from a subnet to the task that takes them, which stops its other runs', () => {
    const { stage, perform, offered } = simulate(schema, { lines: [1, 2] });
    expect(perform('fetch', undefined, { error: { code: 'NO_STOCK' } }).ok).toBe(true);
    expect(offered()).toEqual(['apologize']);
    perform('apologize');
    expect(stage.look()).toMatchObject({ status: 'failed', code: 'SOLD_OUT' });
  });

  it('are an incident if no flow takes them, after which the work can be retried', () => {
    const { stage, perform, offered, act } = simulate(schema, { lines: [1] });
    perform('fetch', undefined, { error: { code: 'FIRE', message: 'aisle 3' } });
    expect(stage.look().incidents).toEqual(['fetch: No flow takes the error FIRE: aisle 3.']);
    act('c', { kind: 'retry' });
    expect(offered()).toEqual(['fetch']);
  });

  it('stand against a later success, though no flow takes them', () => {
    const { stage, claim, offered } = simulate(schema, { lines: [1] });
    const fetch = claim('fetch');
    stage.complete(fetch, { id: fetch.id, error: { code: 'FIRE' } });
    stage.complete(fetch, { id: fetch.id });
    expect(offered()).toEqual([]);
    expect(stage.look().incidents).toHaveLength(1);
  });
});

describe('deadlines', () => {
  const timed = (deadline: string, more = '') =>
    schemaOf(`
      data: { due: {} }
      start: ask
      tasks:
        ask: { role: a, writes: [due], next: answer }
        answer: { role: b, deadline: ${deadline} ${more} }
        chase: { role: c }`);

  it("hold while the task's own organization is down", () => {
    const { world, stage, perform, offered } = simulate(timed('{ after: PT1H, next: chase }'));
    world.peer('b').crash();
    perform('ask', { due: 0 });
    world.sleep(HOUR);
    perform('chase');
    expect(stage.look().status).toBe('completed');
    world.peer('b').restart();
    expect(offered()).toEqual([]);
  });

  it('come at an instant computed from data, and are an incident if it cannot be', () => {
    const { world, stage, perform, offered, act } = simulate(timed('{ at: due, next: chase }'));
    perform('ask', { due: 'soon' });
    expect(stage.look().incidents).toEqual([expect.stringContaining('"soon" is no time')]);
    act('a', { kind: 'correct', field: 'due', value: '2030-01-01T03:00:00+01:00' });
    world.sleep(2 * HOUR - 1);
    expect([offered(), stage.look().incidents]).toEqual([['answer'], []]);
    world.sleep(1);
    expect(offered()).toEqual(['chase']);
  });

  it('repeat as reminders until the work is done, and fire once after a long outage', () => {
    const { world, stage, perform, offered } = simulate(
      timed('{ after: PT1H, every: PT1H, keep: true, next: chase }'),
    );
    perform('ask', { due: 0 });
    world.sleep(2 * HOUR);
    expect(offered()).toEqual(['answer', 'chase', 'chase']);
    world.peer('a').crash();
    world.sleep(10 * HOUR);
    world.peer('a').restart();
    expect(offered()).toEqual(['answer', 'chase', 'chase', 'chase']);
    for (const task of offered()) perform(task);
    expect(stage.look().status).toBe('completed');
  });

  it('fire though a milestone never lets the task be offered', () => {
    const { world, offered } = simulate(
      schemaOf(`
      start: wait
      places: { open: {} }
      tasks:
        wait: { role: b, while: open, deadline: { after: PT1H, next: unlock } }
        unlock: { role: a, next: open }`),
    );
    expect(offered()).toEqual([]);
    world.sleep(HOUR);
    expect(offered()).toEqual(['unlock']);
  });

  it.each([
    ['{ after: PT1H, fails: LATE }', { status: 'failed', code: 'LATE' }],
    ['{ after: PT1H }', { status: 'running', incidents: ['a: The case is past its deadline.'] }],
  ])('apply to a whole case: %s', (deadline, sight) => {
    const { world, stage } = simulate(
      schemaOf(`deadline: ${deadline}\nstart: t\ntasks: { t: { role: b } }`),
    );
    world.sleep(HOUR);
    expect(stage.look()).toMatchObject(sight);
  });

  it('raise an alert for a partner that acknowledges nothing, which clears by itself', () => {
    const { world, perform } = simulate(timed('{ after: P1D, next: chase }'));
    const alerts = () =>
      world
        .peer('a')
        .live?.partnerViews()
        .map(({ alert }) => alert);
    world.peer('b').crash();
    perform('ask', { due: 0 });
    expect(alerts()).toEqual(['b has acknowledged nothing for over 60 s.', undefined]);
    world.peer('b').restart();
    world.settle();
    expect(alerts()).toEqual([undefined, undefined]);
  });
});

describe('undo', () => {
  const saga = (top = '', ship = '') =>
    schemaOf(`
      ${top}
      data: { slot: {}, charge: {} }
      start: reserve
      tasks:
        reserve: { role: b, writes: [slot], undo: free, next: [pay, print] }
        pay: { role: a, writes: [charge], undo: refund, next: ship }
        print: { role: b, undo: shred, next: ship }
        ship: { role: c, join: and, next: rate ${ship} }
        rate: { role: a, undo: unrate, next: close }
        close: { role: a }
        free: { role: b, reads: [slot] }
        refund: { role: c, reads: [charge] }
        shred: { role: b }
        unrate: { role: a }`);
  const begin = (schema: string, options = {}) => {
    const run = simulate(schema, {}, options);
    run.perform('reserve', { slot: 7 });
    run.perform('print');
    return run;
  };

  it('goes latest first, and in parallel for parallel branches, under any faults', () => {
    for (let seed = 0; seed < 20; seed++) {
      const { stage, perform, offer, offered } = begin(saga(), { seed, faults: ALL_FAULTS });
      perform('pay', { charge: 'c-1' });
      stage.cancel();
      expect(offered()).toEqual(['refund', 'shred']);
      expect(offer('refund')).toMatchObject({
        org: 'c',
        input: { charge: 'c-1' },
        undoes: { outcome: 'done', output: { charge: 'c-1' } },
      });
      perform('refund');
      expect(offered()).toEqual(['shred']);
      perform('shred');
      expect(stage.look().status).toBe('running');
      perform('free');
      expect(stage.look().status).toBe('cancelled');
    }
  });

  it.each([
    [{ output: { charge: 'late' } }, { outcome: 'done', output: { charge: 'late' } }],
    [{ error: { code: 'NO' } }, { outcome: 'failed' }],
    [undefined, { outcome: 'unknown' }],
  ])(
    'takes back withdrawn work once it has reported, or its lease has run out: %j',
    (report, undoes) => {
      const { world, stage, claim, perform, offer, offered } = begin(saga());
      const pay = claim('pay');
      stage.cancel();
      perform('shred');
      expect(offered()).toEqual([]);
      if (report) expect(stage.complete(pay, { id: pay.id, ...report }).ok).toBe(false);
      else world.sleep(Infinity);
      expect(offer('refund').undoes).toEqual({ id: pay.id, ...undoes });
      perform('refund');
      expect(offered()).toEqual(['free']);
    },
  );

  it('stops at a final task', () => {
    const { stage, perform, offered } = begin(saga('', ', final: true'));
    perform('pay', { charge: 1 });
    perform('ship');
    perform('rate');
    stage.cancel();
    expect(offered()).toEqual(['unrate']);
    perform('unrate');
    expect(stage.look().status).toBe('cancelled');
  });

  it('is an incident when it fails, and holds back what came before', () => {
    const { stage, perform, offered, act, detail } = begin(saga());
    stage.cancel();
    perform('shred', undefined, { error: { code: 'JAMMED' } });
    expect([offered(), detail('a').incidents]).toMatchObject([[], [{ org: 'b' }]]);
    act('b', { kind: 'skip', task: 'shred' });
    expect(offered()).toEqual(['free']);
  });

  it('keeps a case from completing until work withdrawn at its deadline is undone', () => {
    const { world, stage, claim, perform } = simulate(
      schemaOf(`
      start: book
      tasks:
        book: { role: b, undo: unbook, deadline: { after: PT1H, next: [] } }
        unbook: { role: b }`),
    );
    const book = claim('book');
    world.sleep(HOUR);
    stage.complete(book, { id: book.id });
    expect(stage.look().status).toBe('running');
    perform('unbook');
    expect(stage.look().status).toBe('completed');
  });

  it('takes back the runs past a threshold, latest first, while the flow goes on', () => {
    const { stage, claim, perform, offered } = simulate(
      schemaOf(`
      start: source
      tasks:
        source: { role: c, each: { in: '[1, 2]', as: offer, threshold: 1 }, net: buy, next: bill }
        bill: { role: a }
      nets:
        buy:
          start: hold
          tasks:
            hold: { role: b, undo: free, next: pay }
            pay: { role: a, undo: refund, next: sign }
            sign: { role: b }
            free: { role: b }
            refund: { role: a }`),
    );
    for (const task of ['hold', 'hold', 'pay']) perform(task);
    const late = claim('pay');
    perform('sign');
    perform('bill');
    expect(offered()).toEqual([]);
    stage.complete(late, { id: late.id });
    for (const task of ['refund', 'free']) {
      expect(stage.look().status).toBe('running');
      expect(offered()).toEqual([task]);
      perform(task);
    }
    expect(stage.look()).toMatchObject({ status: 'completed', offers: [] });
  });

  it('takes back each instance with its own item', () => {
    const { stage, perform } = simulate(
      schemaOf(`
      start: book
      tasks:
        book: { role: b, each: { in: '[1, 2, 3]', as: seat }, undo: unbook }
        unbook: { role: b, reads: [seat] }`),
    );
    perform('book');
    perform('book');
    stage.cancel();
    expect(stage.look().offers.map(({ task, input }) => [task, input])).toEqual([
      ['unbook', { seat: 1 }],
      ['unbook', { seat: 2 }],
    ]);
  });

  it("follows the schema's rule on who may cancel, and until when", () => {
    const rule = 'cancel: { by: [b], until: ship }';
    const early = begin(saga(rule));
    expect(() => early.act('a', { kind: 'cancel' })).toThrow('does not let a cancel');
    early.act('b', { kind: 'cancel' });
    expect(early.offered()).toEqual(['shred']);

    const late = begin(saga(rule));
    late.perform('pay', { charge: 1 });
    late.perform('ship');
    late.act('b', { kind: 'cancel' });
    expect(late.offered()).toEqual(['rate']);
    expect(late.history('b').at(-1)).toMatchObject({
      detail: 'cancel denied',
      reason: expect.stringContaining('too far'),
    });
  });
});

describe('the past', () => {
  it('can be asked about in guards', () => {
    const { stage, perform, offered } = simulate(
      schemaOf(`
      data: { bid: {}, log: {} }
      output: [log]
      start: offer
      tasks:
        offer: { role: b, writes: [bid], next: judge }
        judge:
          role: c
          work: false
          reads: [bid]
          set: { log: '[previous("bid"), bid, runs("offer"), runs("judge"), completed("close")]' }
          split: xor
          next: [{ to: close, when: 'bid == previous("bid")' }, offer]
        close: { role: a }`),
    );
    for (const bid of [5, 7, 7]) perform('offer', { bid });
    expect(offered()).toEqual(['close']);
    perform('close');
    expect(stage.look().output).toEqual({ log: [7, 7, 3, 3, false] });
  });

  it('holds a cycle that has run too often, until its owner lets it go on', () => {
    const schema = schemaOf(`
      start: again
      tasks:
        again: { role: b, split: xor, next: [{ to: again, when: true }, out] }
        out: { role: a }`);
    let runs = 0;
    const options = {
      handlers: { again: () => (runs++, {}) },
      policy: () => ({ maxRuns: 5, owner: 'dana' }),
    };
    const { stage, act, detail } = simulate(schema, {}, options);
    expect(stage.look().incidents).toEqual([expect.stringContaining('has run 5 times')]);
    expect(detail('a').incidents).toMatchObject([{ org: 'b', assignee: 'dana' }]);
    act('b', { kind: 'retry', as: 'dana' });
    expect(runs).toBe(10);
  });
});
