/** Shapes that other engines have got wrong, on real daemons. The simulator tries them in more orders. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { LocalCluster } from '../../src/cli/local-cluster.js';
import { eventually, PATIENCE_MS, useHandlers } from '../support/daemons.js';
import { schemaOf } from '../support/simulated.js';

const HANDLERS = `export default {
  'case/set-clock-back'() {
    const real = Date.now;
    Date.now = () => real() - 3_600_000;
  },
  'case/stray'() {
    Promise.reject(new Error('nobody awaits this'));
  },
};`;

let cluster: LocalCluster;
const at = (org: string) => cluster.member(org).client;

beforeAll(async () => {
  cluster = await LocalCluster.create(['a', 'b', 'c']);
  useHandlers(cluster, HANDLERS);
  await cluster.start();
});
afterAll(() => cluster.destroy());

async function begin(body: string, input?: Record<string, unknown>) {
  await cluster.publish('a', schemaOf(body));
  const { id } = await at('a').start({ schema: 'case', input });
  const offers = async (org: string, task: string) =>
    (await at(org).work({ case: id, task })).items;
  const offer = (org: string, task: string) =>
    eventually(async () => (await offers(org, task))[0] ?? expect.fail(`no ${task} on offer`));
  return {
    id,
    offers,
    offer,
    async perform(org: string, task: string, outputFor?: (input) => object) {
      const item = await offer(org, task);
      await eventually(async () => expect(await at(org).claim({ ids: [item.id] })).toHaveLength(1));
      const output = { ...outputFor?.(item.input) };
      await eventually(async () =>
        expect(await at(org).complete([{ id: item.id, output }])).toMatchObject([{ ok: true }]),
      );
    },
    ended: () => at('a').status(id, { waitMs: PATIENCE_MS }),
    events: async (org: string, event: string) =>
      (await at(org).history(id)).filter((each) => each.event === event),
  };
}

async function restart(org: string, downMs = 0) {
  await cluster.member(org).stop('SIGKILL');
  await sleep(downMs);
  await cluster.member(org).start();
}

it.each([
  [
    'two tokens on one flow of an AND-join',
    'meet',
    `fork: { role: a, next: [merge, other, choose] }
        other: { role: b, next: merge }
        merge: { role: b, join: xor, next: meet }
        choose: { role: a, split: xor, next: [{ to: meet, when: x }, leave], writes: [x] }
        leave: { role: a }
        meet: { role: c, join: and }`,
  ],
  [
    'an OR-join whose feeder cancels its other input',
    'twice',
    `fork: { role: a, next: [quote, veto] }
        quote: { role: b, next: quoted }
        veto: { role: c, cancels: [quoted], next: meet }
        meet: { role: a, join: or }
      places: { quoted: { next: meet } }`,
  ],
  [
    'parallel writes',
    '"x"',
    `fork: { role: a, next: [left, right] }
        left: { role: b, writes: [x] }
        right: { role: c, writes: [x] }`,
  ],
  [
    'a cycle that never waits',
    'wait',
    `fork: { role: a, work: false, join: xor, next: back }
        back: { role: b, work: false, next: fork }`,
  ],
])('refuses to publish %s', async (_shape, cause, tasks) => {
  const source = schemaOf(`data: { x: {} }\nstart: fork\ntasks:\n  ${tasks}`);
  await expect(at('a').publish({ source })).rejects.toThrow(cause);
});

it('strands no second token at an OR-join', async () => {
  const { perform, ended } = await begin(`
      start: fork
      tasks:
        fork: { work: false, next: [one, two, other] }
        one: { role: a, next: merge }
        two: { role: b, next: merge }
        merge: { work: false, join: xor, next: meet }
        other: { role: c, next: meet }
        meet: { role: c, join: or, work: false }`);
  await perform('a', 'one');
  await perform('b', 'two');
  await perform('c', 'other');
  expect(await ended()).toMatchObject({ status: 'completed' });
});

it('takes one branch when a timer wins while its rival is out of reach', async () => {
  const { offer, offers, perform, ended } = await begin(`
      manager: a
      start: open
      places: { open: { next: [pay, expire] } }
      tasks:
        pay: { role: b }
        expire: { role: a, after: PT1S, next: remind }
        remind: { role: c }`);
  await cluster.member('b').stop('SIGKILL');
  await offer('c', 'remind');
  await cluster.member('b').start();
  expect(await at('b').claim({ tasks: ['pay'], waitMs: 500 })).toEqual([]);
  await perform('c', 'remind');
  expect(await ended()).toMatchObject({ status: 'completed' });
  await eventually(async () => expect(await offers('b', 'pay')).toEqual([]));
});

it('fires a repeating timer once after an outage of several periods', async () => {
  const { id, offer, events, ended } = await begin(`
      start: sign
      tasks:
        sign: { role: b, deadline: { after: PT0.2S, every: PT0.2S, keep: true, next: remind } }
        remind: { role: c }`);
  await offer('c', 'remind');
  await restart('a', 1000);
  const before = (await events('a', 'overdue')).length;
  await eventually(async () =>
    expect((await events('a', 'overdue')).length).toBeGreaterThan(before),
  );
  const times = (await events('a', 'overdue')).map((event) => Date.parse(event.at));
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  expect(Math.max(...gaps)).toBeGreaterThanOrEqual(1000);
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(200);
  await at('a').cancel(id);
  expect(await ended()).toMatchObject({ status: 'cancelled' });
});

it('collects every output though all daemons restart after each instance', async () => {
  const { perform, ended } = await begin(`
      data: { doubles: {} }
      output: [doubles]
      start: double
      tasks:
        double: { role: b, each: { in: '[1, 2, 3]', as: n }, writes: [doubles] }`);
  for (let left = 3; left > 0; left--) {
    await perform('b', 'double', ({ n }) => ({ doubles: 2 * n }));
    await Promise.all([restart('a'), restart('b')]);
  }
  expect((await ended()).output).toEqual({ doubles: [2, 4, 6] });
});

it('stores a cancellation whole just as work in a subnet is claimed', async () => {
  const { id, offer, ended } = await begin(`
      start: make
      tasks:
        make: { role: b, net: shop }
      nets:
        shop: { start: cut, tasks: { cut: { role: c } } }`);
  const cut = await offer('c', 'cut');
  await Promise.all([at('a').cancel(id), at('c').claim({ ids: [cut.id] })]);
  await restart('c');
  expect(await ended()).toMatchObject({ status: 'cancelled' });
  expect(await at('c').complete([{ id: cut.id }])).toMatchObject([{ ok: false }]);
});

it('starts, and runs other cases, though one case is damaged', async () => {
  const schema = 'start: sign\ntasks: { sign: { role: b } }';
  const damaged = await begin(schema);
  await damaged.offer('b', 'sign');
  const b = cluster.member('b');
  await b.stop('SIGKILL');
  const db = new Database(join(b.dir, 'store.db'));
  db.prepare("UPDATE journal SET entry = x'ffffff' WHERE case_id = ?").run(damaged.id);
  db.close();
  await b.start();
  await at('a').cancel(damaged.id);
  await eventually(() => expect(b.log).toContain('set aside'));

  const { perform, ended } = await begin(schema);
  await perform('b', 'sign');
  expect(await ended()).toMatchObject({ status: 'completed' });
});

it('raises a new incident at once if a failing guard is retried unmended', async () => {
  const { id, events } = await begin(
    `
      data: { order: {} }
      input: [order]
      start: route
      tasks:
        route: { role: b, work: false, reads: [order], split: xor, next: [{ to: ship, when: order.total > 1 }, drop] }
        ship: { role: c }
        drop: { role: c }`,
    { order: {} },
  );
  await eventually(async () => expect(await events('b', 'incident')).toHaveLength(1));
  expect((await at('b').intervene(id, { kind: 'retry' })).incidents).toHaveLength(1);
  expect(await events('b', 'incident')).toHaveLength(2);
});

it('outlives a rejection that a handler leaves behind', async () => {
  const { ended } = await begin('start: stray\ntasks: { stray: { role: b } }');
  expect(await ended()).toMatchObject({ status: 'completed' });
  await eventually(() => expect(cluster.member('b').log).toContain('nobody awaits this'));
  expect(await at('b').isReady()).toBe(true);
});

it('fires a timer once though the wall clock steps back', async () => {
  const { ended, events } = await begin(`
      start: fork
      tasks:
        fork: { role: c, work: false, next: [wait, set-clock-back] }
        wait: { role: c, after: PT0.5S }
        set-clock-back: { role: c }`);
  expect(await ended()).toMatchObject({ status: 'completed' });
  expect((await events('c', 'completed')).filter(({ task }) => task === 'wait')).toHaveLength(1);
});
