import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { TuttiError } from '../../src/api/errors.js';
import type { ClaimedItem } from '../../src/api/types.js';
import type { Client } from '../../src/client/client.js';
import { eventually, PATIENCE_MS, testCluster, useHandlers } from '../support/daemons.js';
import { RELAY } from '../support/schemas.js';

const FAN = `
name: fan
roles: [a, b, c]
data: { n: {}, x: {}, y: {}, z: {}, sum: {} }
input: [n]
output: [sum]
start: fork
tasks:
  fork: { role: b, reads: [n], writes: [x], next: [left, right] }
  left: { role: a, reads: [x], writes: [y], next: meet }
  right: { role: c, reads: [x], writes: [z], next: meet }
  meet: { role: b, join: and, reads: [y, z], writes: [sum] }
`;

/** Repeats a call for as long as its daemon is down. */
async function persistently<T>(call: () => Promise<T>): Promise<T> {
  for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(20)) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof TuttiError && error.retryable) || performance.now() > deadline)
        throw error;
    }
  }
}

it('finishes 1,000 cases while each daemon in turn is killed', async () => {
  const cluster = await testCluster();
  useHandlers(
    cluster,
    'export default { fork: async ({ n }) => ({ x: n + 1 }), left: async ({ x }) => ({ y: 2 * x }) }',
  );
  await cluster.start();
  await cluster.publish('a', FAN);

  const deliveries = new Map<string, Set<string>>();
  const confirmed = new Set<string>();
  const offeredAgain: string[] = [];
  let isDone = false;
  const work = async (
    client: Client,
    task: string,
    compute: (item: ClaimedItem) => Record<string, unknown>,
  ) => {
    while (!isDone) {
      const items = await persistently(() =>
        client.claim({ tasks: [task], max: 20, waitMs: 200, leaseMs: 1000 }),
      );
      for (const { id, case: caseId } of items) {
        if (confirmed.has(id)) offeredAgain.push(id);
        deliveries.set(
          `${caseId} ${task}`,
          (deliveries.get(`${caseId} ${task}`) ?? new Set<string>()).add(id),
        );
      }
      const results = items.map((item) => ({ id: item.id, output: compute(item) }));
      for (const { id, ok } of await persistently(() => client.complete(results)))
        if (ok) confirmed.add(id);
    }
  };
  const workers = Promise.all([
    work(cluster.member('c').client, 'right', ({ input }) => ({ z: 3 * Number(input.x) })),
    work(cluster.member('b').client, 'meet', ({ input }) => ({
      sum: Number(input.y) + Number(input.z),
    })),
  ]);

  const { client } = cluster.member('a');
  const outputs: unknown[] = [];
  const victims = [...cluster.members, ...cluster.members];
  let restarts = Promise.resolve();
  let [next, finished] = [0, 0];
  const starter = async () => {
    for (let n = next++; n < 1000; n = next++) {
      const request = { schema: 'fan', input: { n }, key: `case-${n}`, waitMs: PATIENCE_MS };
      outputs[n] = (await persistently(() => client.start(request))).output;
      const victim = ++finished % 140 === 0 && victims.shift();
      if (victim)
        await (restarts = restarts.then(() => victim.stop('SIGKILL')).then(() => victim.start()));
    }
  };
  await Promise.all(Array.from({ length: 40 }, starter));
  isDone = true;
  await workers;

  expect(victims).toEqual([]);
  expect(outputs).toEqual(Array.from({ length: 1000 }, (_, n) => ({ sum: 5 * (n + 1) })));
  expect((await client.cases({ limit: 2000 })).items).toHaveLength(1000);
  expect(offeredAgain).toEqual([]);
  expect([...deliveries.values()].map(({ size }) => size)).toEqual(Array(2000).fill(1));
});

it('lets partners finish all that does not need the initiator while it is down', async () => {
  const cluster = await testCluster();
  const [a, b, c] = [cluster.member('a'), cluster.member('b'), cluster.member('c')];
  await cluster.start();
  await cluster.publish('a', RELAY);
  const { id } = await a.client.start({ schema: 'relay', input: { n: 1 } });
  const perform = async ({ client }: { client: Client }, output: Record<string, unknown>) => {
    const items = await client.claim({ waitMs: PATIENCE_MS });
    expect(await client.complete(items.map((item) => ({ id: item.id, output })))).toMatchObject([
      { ok: true },
    ]);
  };

  await eventually(async () => expect((await b.client.work()).items).toHaveLength(1));
  await a.stop('SIGKILL');
  await perform(b, { x: 2 });
  await perform(c, { y: 3 });
  await a.start();
  await perform(a, { z: 4 });
  expect(await a.client.status(id)).toMatchObject({ status: 'completed', output: { z: 4 } });
  expect(await c.client.status(id, { waitMs: PATIENCE_MS })).toMatchObject({ status: 'completed' });
});
