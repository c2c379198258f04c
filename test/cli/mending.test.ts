import { execFile } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { eventually, PATIENCE_MS, testCluster, tutti } from '../support/daemons.js';

const SCHEMA = `
name: deal
roles: [a, b, c]
data: { price: { type: number }, slot: {} }
output: [price]
start: quote
tasks:
  quote: { role: b, writes: [price], next: reserve }
  reserve: { role: b, writes: [slot], undo: free, next: secret-audit }
  secret-audit: { role: c, reads: [price], next: pack }
  pack: { role: c, next: close }
  close: { role: a, reads: [price] }
  free: { role: b, reads: [slot] }
`;

async function deal(settingsOfB = '') {
  const cluster = await testCluster();
  appendFileSync(join(cluster.member('b').dir, 'config.yaml'), settingsOfB);
  await cluster.start();
  await cluster.publish('a', SCHEMA);
  await cluster.member('a').client.start({ schema: 'deal', key: 'K' });

  const at = (org: string, ...args: string[]) => tutti(...args, '--dir', cluster.member(org).dir);
  const claim = async (org: string, task: string, leaseMs?: number) => {
    const [item] = await cluster
      .member(org)
      .client.claim({ tasks: [task], waitMs: PATIENCE_MS, leaseMs });
    if (!item) throw new Error(`${task} was never offered`);
    return item;
  };
  const perform = async (org: string, task: string, output?: Record<string, unknown>) => {
    const item = await claim(org, task);
    expect(await cluster.member(org).client.complete([{ id: item.id, output }])).toMatchObject([
      { ok: true },
    ]);
    return item;
  };
  const offered = (org: string, task: string) =>
    eventually(async () =>
      expect((await cluster.member(org).client.work()).items).toMatchObject([{ task }]),
    );
  return { cluster, at, claim, perform, offered };
}

it('says why a case waits, names an unreachable partner, and hides distant tasks', async () => {
  const { cluster, at, perform, offered } = await deal();
  await offered('b', 'quote');
  expect((await at('a', 'why', 'K')).stdout).toMatch(
    /b, quote: offered\n.*since 20.*\n.*freed by: a worker/,
  );
  await perform('b', 'quote', { price: 1 });
  await perform('b', 'reserve', { slot: 1 });
  await offered('c', 'secret-audit');
  expect((await at('b', 'why', 'K')).stdout).toContain('c, secret-audit: offered');
  const { reasons } = await cluster.member('a').client.why('K');
  expect(reasons).toMatchObject([{ org: 'c', kind: 'offered' }]);
  expect(JSON.stringify(reasons)).not.toContain('secret');

  await cluster.member('c').stop('SIGKILL');
  expect((await at('a', 'why', 'K')).stdout).toContain('c: unreachable');
});

it('corrects, rolls back and migrates a case, and shows it as it was', async () => {
  const { cluster, at, claim, perform, offered } = await deal('owner: olga\n');
  const { client } = cluster.member('b');
  await offered('b', 'quote');
  const byHand = ['perform', 'K', 'quote', '--output', '{"price": 10}'];
  expect((await at('b', ...byHand)).code).toBe(2);
  expect((await at('b', ...byHand, '--reason', 'by phone', '--as', 'kim')).stderr).toContain(
    'Only olga',
  );
  expect((await at('b', ...byHand, '--reason', 'by phone', '--as', 'olga')).code).toBe(0);
  await perform('b', 'reserve', { slot: 'S1' });
  const then = String((await client.history('K')).at(-1)?.at);
  expect(
    (await at('b', 'correct', 'K', 'price', '12', '--reason', 'typo', '--as', 'olga')).code,
  ).toBe(0);
  await eventually(async () =>
    expect((await cluster.member('c').client.work()).items).toMatchObject([
      { input: { price: 12 } },
    ]),
  );
  expect((await at('b', 'status', 'K', '--at', then)).stdout).toMatch(/price +10\n/);
  expect((await at('b', 'history', 'K')).stdout).toContain('correct price: by olga: typo');

  expect((await at('a', 'rollback', 'K', 'reserve')).stdout).toMatch(
    /Nothing has changed[^]*Undone\n +b +reserve/,
  );
  const rollback = at('a', 'rollback', 'K', 'reserve', '--apply', '--reason', 'wrong slot');
  expect(await perform('b', 'free')).toMatchObject({
    input: { slot: 'S1' },
    undoes: { outcome: 'done' },
  });
  expect((await rollback).stdout).toContain('K is rolled back to reserve.');

  const file = join(cluster.folder, 'second.yaml');
  writeFileSync(
    file,
    SCHEMA.replace('next: pack }', 'next: close }').replace(/ {2}pack: .*\n/, ''),
  );
  await at('a', 'publish', file, '--wait');
  expect(
    (await at('a', 'migrate', '--schema', 'deal', '--apply', '--reason', 'no packing')).stdout,
  ).toContain('is migrated.');
  await perform('b', 'reserve', { slot: 'S2' });
  await perform('c', 'secret-audit');
  expect((await claim('a', 'close')).input).toEqual({ price: 12 });
});

it('retries a fault under its policy, passes the incident down the line, and tells a worker of a withdrawal', async () => {
  const settings =
    'owner: olga\ntasks: { deal/quote: { responsible: [ann, ben], retry: { attempts: 2, firstDelay: PT0.01S } } }\n';
  const { cluster, at, claim } = await deal(settings);
  const { client } = cluster.member('b');
  for (const attempt of [1, 2]) {
    const item = await claim('b', 'quote');
    expect(item.attempt).toBe(attempt);
    expect(await client.fail([{ id: item.id, attempt, message: 'ERP is down' }])).toMatchObject([
      { ok: true },
    ]);
  }
  expect((await at('b', 'duties', 'ann')).stdout).toMatch(/ann .* quote .*ERP is down/);
  await at('b', 'away', 'ann');
  await eventually(async () => expect(await client.duties()).toMatchObject([{ assignee: 'ben' }]));
  expect((await at('b', 'retry', 'K', '--as', 'ben')).code).toBe(0);

  const { id } = await claim('b', 'quote');
  expect(await client.extend({ ids: [id], leaseMs: 3_600_000 })).toEqual([{ id, ok: true }]);
  expect(Date.parse(String((await client.status('K')).work[0]?.dueAt))).toBeGreaterThan(
    Date.now() + 1_800_000,
  );
  const watching = client.extend({ ids: [id], waitMs: PATIENCE_MS });
  expect((await at('a', 'cancel', 'K')).code).toBe(0);
  expect(await watching).toMatchObject([{ ok: false, error: { code: 'withdrawn' } }]);
});

it('shares a resource between cases, also across a restart', async () => {
  const { cluster, claim, perform } = await deal(
    'resources: { desk: 1 }\ntasks: { quote: { needs: [desk] } }\n',
  );
  const b = cluster.member('b');
  const first = await claim('b', 'quote');
  await cluster.member('a').client.start({ schema: 'deal', key: 'L' });
  await eventually(async () =>
    expect((await b.client.status('L')).work).toMatchObject([{ state: 'queued' }]),
  );
  await b.stop('SIGKILL');
  await b.start();
  expect(await b.client.claim({ tasks: ['quote'], waitMs: 200 })).toEqual([]);
  await b.client.complete([{ id: first.id, output: { price: 1 } }]);
  expect((await perform('b', 'quote', { price: 2 })).case).toBe((await b.client.status('L')).id);
});

it('runs the travel agency', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/travel/run.js']);
  const [rebooked, declined, soldOut] = stdout.split('\n\n');
  expect(rebooked).toMatch(/Venice: released[^]*Venice is off[^]*completed: two seats to Oslo/);
  expect(declined?.match(/released|cancelled/g)).toEqual([
    'released',
    'released',
    'released',
    'cancelled',
  ]);
  expect(soldOut?.match(/released|SOLD_OUT/g)).toEqual(['released', 'released', 'SOLD_OUT']);
});
