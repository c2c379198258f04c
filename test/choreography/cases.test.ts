import { describe, expect, it } from 'vitest';
import { ALL_FAULTS } from '../../src/simulation/faults.js';
import { World } from '../../src/simulation/world.js';
import { compiled, RELAY } from '../support/schemas.js';
import { schemaOf, simulate } from '../support/simulated.js';

describe('joins', () => {
  it('does not fire an AND-join on two tokens of one flow, and reports the case as stuck', () => {
    const { world, perform, offered, detail } = simulate(
      schemaOf(`
      start: fork
      tasks:
        fork: { role: a, next: [one, two, choose] }
        one: { role: a, next: merge }
        two: { role: b, next: merge }
        merge: { role: b, work: false, join: xor, next: meet }
        choose: { role: a, work: false, split: xor, next: [{ to: meet, when: false }, leave] }
        leave: { role: a }
        meet: { role: c, join: and }`),
    );
    for (const task of ['fork', 'one', 'two']) perform(task);
    world.sleep(60_000);
    expect(offered()).toEqual(['leave']);
    expect(detail('a').incidents).toEqual([]);

    perform('leave');
    expect(detail('a').incidents).toMatchObject([
      { message: expect.stringContaining('join of c that can never fire') },
    ]);
    expect(detail('c').joins).toEqual([{ task: 'meet', arrived: ['merge', 'merge'] }]);
  });

  it.each([
    ['one', 'two', 'other'],
    ['one', 'other', 'two'],
    ['other', 'two', 'one'],
  ])('strands no second token at an OR-join: %s, %s, %s', (...order) => {
    const { perform, offered, stage } = simulate(
      schemaOf(`
      start: fork
      tasks:
        fork: { work: false, next: [one, two, other] }
        one: { role: a, next: merge }
        two: { role: b, next: merge }
        merge: { work: false, join: xor, next: meet }
        other: { role: c, next: meet }
        meet: { role: c, join: or }`),
    );
    for (const task of order) perform(task);
    while (offered().length > 0) perform('meet');
    expect(stage.look().status).toBe('completed');
  });
});

describe('races', () => {
  const choice = schemaOf(`
      start: open
      places: { open: { next: [pay, expire] } }
      tasks:
        pay: { role: b }
        expire: { role: a, after: PT1H, next: remind }
        remind: { role: c }`);

  it('takes one branch when a timer fires while the link to its rival is down', () => {
    const { world, stage, offer, offered } = simulate(choice);
    const pay = offer('pay');
    world.cut('a', 'b');
    expect(stage.claim([pay])).toEqual([]);
    world.sleep(3_600_000);
    world.cut('a', 'b', 0);
    expect(offered()).toEqual(['remind']);
    expect(stage.complete(pay, { id: pay.id }).ok).toBe(false);
  });

  it('keeps a timer across a restart, and fires it once', () => {
    const { world, offered } = simulate(choice);
    world.sleep(1000);
    world.peer('a').crash();
    world.sleep(86_400_000);
    world.peer('a').restart();
    expect(offered()).toEqual(['remind']);
  });

  it('holds back the data of a result until its manager has accepted it', () => {
    const { world, stage, claim, perform } = simulate(
      schemaOf(`
      data: { secret: {} }
      start: fork
      tasks:
        fork: { work: false, next: [search, found] }
        search: { role: b, writes: [secret], next: use }
        use: { role: c, reads: [secret] }
        found: { role: a, cancels: [search] }`),
    );
    const search = claim('search');
    world.cut('a', 'b');
    stage.complete(search, { id: search.id, output: { secret: 'overtaken' } });
    perform('found');
    world.cut('a', 'b', 0);
    expect(stage.look().status).toBe('completed');
    expect(
      Buffer.concat([...world.peer('c').disk.journals.values()].flat()).includes('overtaken'),
    ).toBe(false);
  });
});

describe('instances and subnets', () => {
  const each = schemaOf(`
      data: { items: { type: array }, marks: { type: array, items: { type: number } } }
      input: [items]
      output: [marks]
      start: review
      tasks:
        review: { role: b, each: { in: items, as: item }, writes: [marks] }`);

  it('collects every output though all peers restart after each instance', () => {
    const { world, stage, offer, perform } = simulate(each, { items: [1, 2, 3, 4] });
    for (let count = 0; count < 4; count++) {
      perform('review', { marks: Number(offer('review').input.item) * 10 });
      for (const peer of world.peers) peer.restart();
    }
    expect(stage.look().output).toEqual({ marks: [10, 20, 30, 40] });
  });

  it("gives an instance only its own item, and checks its output against the list's items", () => {
    const { offer, perform } = simulate(each, { items: ['x', 'y'] });
    expect(offer('review').input).toEqual({ item: 'x' });
    expect(perform('review', { marks: [1] }).error?.message).toContain('"marks" must be number');
  });

  const recursive = schemaOf(`
      data: { n: { type: number }, depth: { type: number } }
      input: [n]
      output: [depth]
      start: top
      tasks:
        top: { role: a, net: descend, reads: [n], writes: [depth] }
      nets:
        descend:
          start: test
          tasks:
            test: { role: b, work: false, reads: [n], set: { n: n - 1 }, split: xor, next: [{ to: deeper, when: n > 0 }, bottom] }
            deeper: { role: c, net: descend, reads: [n], writes: [depth], set: { depth: depth + 1 } }
            bottom: { role: b, work: false, set: { depth: 1 } }`);

  it('recurses to the stated depth, and makes an incident of more', () => {
    expect(simulate(recursive, { n: 32 }).stage.look().output).toEqual({ depth: 32 });
    const { stage, detail } = simulate(recursive, { n: 33 });
    expect(stage.look().incidents).toEqual([expect.stringContaining('Subnets may nest 32 deep')]);
    expect(detail('a').incidents).toMatchObject([
      { org: 'c', message: 'c has an incident in this case.' },
    ]);
  });

  it('cancels a case whole just as work in a subnet is claimed', () => {
    const schema = schemaOf(`
      start: outer
      tasks:
        outer: { role: b, net: inner }
      nets:
        inner: { start: deep, tasks: { deep: { role: c } } }`);
    for (let seed = 0; seed < 30; seed++) {
      const { world, stage, offer, detail } = simulate(schema, {}, { seed, faults: ALL_FAULTS });
      const deep = offer('deep');
      world.peer('a').submit({ kind: 'cancel', id: stage.caseId });
      stage.claim([deep]);
      for (const org of world.orgs)
        expect(detail(org)).toMatchObject({ status: 'cancelled', work: [] });
      expect(stage.complete(deep, { id: deep.id }).ok).toBe(false);
    }
  });
});

describe('incidents', () => {
  it('raises a new one at once if a failing guard is retried unmended', () => {
    const { world, stage, perform, detail, history } = simulate(
      schemaOf(`
      data: { order: {} }
      start: enter
      tasks:
        enter: { role: b, writes: [order], split: xor, next: [{ to: rush, when: order.urgent }] }
        rush: { role: c }`),
    );
    expect(perform('enter', { order: {} }).ok).toBe(true);
    world.call('b', { kind: 'retry', id: stage.caseId });
    world.settle();
    expect(detail('b').incidents).toMatchObject([
      { task: 'enter', message: 'No such key: urgent in `order.urgent`.' },
    ]);
    expect(history('b').filter(({ event }) => event === 'incident')).toHaveLength(2);
    expect(detail('a').incidents).toMatchObject([{ org: 'b', task: undefined }]);
  });

  it('stops a cycle that bounces between two peers and never waits', () => {
    const { stage } = simulate(
      schemaOf(`
      start: ping
      tasks:
        ping: { role: a, work: false, next: pong }
        pong: { role: b, work: false, next: ping }`),
    );
    expect(stage.look().incidents).toEqual([
      expect.stringContaining('have not waited for anything'),
    ]);
  });

  it('retries a failing handler with back-off, and again when an operator asks', () => {
    const times: number[] = [];
    let isBroken = true;
    const first = () => {
      times.push(world.time.wall);
      if (isBroken) throw new Error('no stock');
      return { output: { x: 1 } };
    };
    const { world, stage, offered, detail } = simulate(RELAY, { n: 1 }, { handlers: { first } });
    world.sleep(Infinity);
    const shares = [500, 1000, 2000, 4000].map(
      (ms, n) => (Number(times[n + 1]) - Number(times[n])) / ms,
    );
    expect(shares.every((share) => share >= 0.75 && share <= 1)).toBe(true);
    expect(new Set(shares).size, 'jitter').toBe(4);
    expect(detail('b').incidents[0]?.message).toContain('no stock');

    isBroken = false;
    world.call('b', { kind: 'retry', id: stage.caseId });
    expect(offered()).toEqual(['second']);
    expect(detail('a').incidents).toEqual([]);
  });

  it('sets a damaged case aside with its frames, goes on with others, and takes it up once mended', () => {
    const world = new World({
      orgs: ['a', 'b', 'c'],
      handlers: { second: () => ({ output: { y: 2 } }) },
    });
    world.observe = () => undefined;
    world.deploy(compiled(RELAY));
    const [damaged] = [1, 2].map(
      (n) => world.call('a', { kind: 'start', schema: 'relay', input: { n } })?.id,
    );
    const a = world.peer('a');
    const journal = a.disk.journals.get(damaged ?? '') ?? [];
    journal.push(Uint8Array.of(255));
    a.restart();
    world.settle();
    for (const { id } of world.peer('b').offers()) {
      world.call('b', { kind: 'claim', id, leaseMs: 1000 });
      world.call('b', {
        kind: 'complete',
        id,
        completion: { id, output: { x: 1 } },
        byHandler: false,
      });
    }
    world.settle();
    expect(a.offers()).toHaveLength(1);

    journal.pop();
    world.sleep(60_000);
    expect(a.offers()).toHaveLength(2);
    expect(a.disk.shelf.size).toBe(0);
  });
});
