import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { connect, type Handlers, startDaemon, untilActive } from '../../src/index.js';
import { now } from '../../src/node/clock.js';
import { SqliteStore } from '../../src/node/store/sqlite-store.js';
import { eventually, PATIENCE_MS, testCluster } from '../support/daemons.js';

const SCHEMA = `
name: echo
roles: [a, b]
data: { n: {}, m: { type: number } }
input: [n]
output: [m]
start: double
tasks:
  double: { role: b, reads: [n], writes: [m] }
`;
const log = pino({ level: 'silent' });

async function embed(dir: string, handlers?: Handlers) {
  const daemon = await startDaemon({ dir, handlers, log });
  onTestFinished(() => daemon.stop());
  return daemon;
}

/** Two daemons in this process. */
async function pair(handlers?: Handlers, settings = '') {
  const cluster = await testCluster(['a', 'b']);
  const [dirA, dirB] = [cluster.member('a').dir, cluster.member('b').dir];
  appendFileSync(join(dirB, 'config.yaml'), settings);
  const [, daemonB] = await Promise.all([embed(dirA), embed(dirB, handlers)]);
  const [a, b] = [connect(dirA), connect(dirB)];
  await untilActive(a, await a.publish({ source: SCHEMA }));
  const run = (n: number, waitMs = PATIENCE_MS) =>
    a.start({ schema: 'echo', input: { n }, key: String(n), waitMs });
  return { a, b, dirB, daemonB, run };
}

describe('handlers', () => {
  it.each([
    ['throws', () => Promise.reject(new Error('no stock')), 'no stock'],
    ['returns a wrong output', () => ({ m: 'two' }), '"m" must be number'],
    ['hangs', () => new Promise<never>(() => undefined), 'did not finish within 500 ms'],
  ])(
    'are retried when one %s, then show as an incident that a retry mends',
    async (_, broken, cause) => {
      const double = vi.fn(broken as Handlers[string]);
      const { a, b, run } = await pair(
        { double },
        'retry: { attempts: 3, firstDelay: PT0.01S }\nhandlers: { timeout: PT0.5S }',
      );
      await run(1, 0);
      await eventually(async () =>
        expect((await a.cases({ incidents: true })).items).toHaveLength(1),
      );
      expect((await b.status('1')).incidents).toMatchObject([
        { task: 'double', message: expect.stringContaining(cause) },
      ]);
      expect(double.mock.calls.map(([, { attempt }]) => attempt)).toEqual([1, 2, 3]);

      double.mockResolvedValue({ m: 2 });
      await b.intervene('1', { kind: 'retry' });
      expect((await run(1)).output).toEqual({ m: 2 });
    },
  );

  it('work off a backlog within their concurrency, once they exist', async () => {
    const { b, dirB, daemonB, run } = await pair(undefined, 'handlers: { concurrency: 3 }');
    const numbers = Array.from({ length: 40 }, (_, n) => n);
    const ends = Promise.all(numbers.map((n) => run(n)));
    await eventually(async () => expect((await b.work()).items).toHaveLength(40));
    await daemonB.stop();

    let [running, most] = [0, 0];
    await embed(dirB, {
      async 'echo/double'({ n }) {
        most = Math.max(most, ++running);
        await new Promise((resolve) => setTimeout(resolve, 5));
        running--;
        return { m: 2 * n };
      },
    });
    expect((await ends).map(({ output }) => output?.m)).toEqual(numbers.map((n) => 2 * n));
    expect(most).toBe(3);
  });

  it('are told when their work is withdrawn', async () => {
    const signals: AbortSignal[] = [];
    const double: Handlers[string] = (_, { signal }) =>
      new Promise((_resolve, reject) => {
        signals.push(signal);
        signal.onabort = reject;
      });
    const { a, run } = await pair({ double });
    await run(1, 0);
    await eventually(() => expect(signals).toHaveLength(1));
    await a.cancel('1');
    await eventually(() => expect(signals[0]?.aborted).toBe(true));
  });
});

describe('a daemon', () => {
  it('refuses changes while its disk is full, and loses nothing', async () => {
    let release = () => undefined as unknown;
    const double = vi.fn(
      ({ n }) => new Promise<{ m: number }>((resolve) => (release = () => resolve({ m: 2 * n }))),
    );
    const { a, b, run } = await pair({ double });
    await run(1, 0);
    await eventually(async () =>
      expect((await b.status('1')).work).toMatchObject([{ state: 'leased' }]),
    );

    const commit = vi
      .spyOn(SqliteStore.prototype, 'commit')
      .mockRejectedValue(new Error('database or disk is full'));
    onTestFinished(() => commit.mockRestore());
    release();
    await expect(run(2)).rejects.toMatchObject({
      code: 'unavailable',
      message: expect.stringContaining('disk is full'),
    });
    await eventually(async () => expect(await b.isReady()).toBe(false));

    commit.mockRestore();
    expect((await run(1)).output).toEqual({ m: 2 });
    expect(double).toHaveBeenCalledOnce();
    expect((await a.cases()).items).toHaveLength(1);
  });

  it('leaves out only the partner whose card is damaged', async () => {
    const { b, dirB, run } = await pair({ double: ({ n }) => ({ m: 2 * n }) });
    writeFileSync(join(dirB, 'partners', 'x.json'), '{"org":');
    expect(await b.reloadPartners()).toMatchObject([{ org: 'a' }]);
    expect((await run(4)).output).toEqual({ m: 8 });
  });

  it('opens a store of version 1, and goes on with its cases', async () => {
    const { dir, client } = (await testCluster(['a'])).member('a');
    const db = new Database(join(dir, 'store.db'));
    db.exec(readFileSync(new URL('released/store-1.sql', import.meta.url), 'utf8'));
    db.close();
    await embed(dir, { ship: () => undefined });

    const { items } = await client.cases({ schema: 'order' });
    expect(Object.fromEntries(items.map(({ key, status }) => [key, status]))).toEqual({
      done: 'completed',
      halfway: 'running',
      dropped: 'cancelled',
    });
    expect((await client.status('done')).output).toEqual({ price: 7, box: 'small' });
    const [pack] = await client.claim({ tasks: ['order/pack'] });
    await client.complete([{ id: pack.id, output: { box: 'large' } }]);
    const { output } = await client.status('halfway', { waitMs: PATIENCE_MS });
    expect(output).toEqual({ price: 7, box: 'large' });
  });

  it('refuses a store that a newer release has written', async () => {
    const { dir } = (await testCluster(['a'])).member('a');
    const db = new Database(join(dir, 'store.db'));
    db.pragma('user_version = 999');
    db.close();
    await expect(embed(dir)).rejects.toThrow('a newer Tutti wrote it');
  });

  it('keeps time running forward when the wall clock is set back', () => {
    const before = now().wall;
    const clock = vi.spyOn(Date, 'now').mockReturnValue(before - 3_600_000);
    onTestFinished(() => clock.mockRestore());
    expect(now().wall).toBeGreaterThanOrEqual(before);
  });
});
