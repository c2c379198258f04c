import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, PATIENCE_MS, testCluster } from '../support/daemons.js';

const SCHEMA = `
name: order
roles: [a, b]
start: go
tasks:
  go: { role: a, work: false, next: [pay, pack, ship] }
  pay: { role: b }
  pack: { role: b }
  ship: { role: b, undo: recall }
  recall: { role: b }
`;

it('does no work of a case that was cancelled while its organization was down', async () => {
  const cluster = await testCluster(['a', 'b']);
  const [a, b] = cluster.members;
  const touch = (file: string) => `{ command: { run: [touch, ${file}] } }`;
  const tasks = `{ pack: ${touch('done')}, ship: ${touch('done')}, recall: ${touch('undone')} }`;
  appendFileSync(join(b.dir, 'config.yaml'), `tasks: ${tasks}`);
  await cluster.start();
  await cluster.publish('a', SCHEMA);

  await b.stop();
  const { id } = await a.client.start({ schema: 'order' });
  void a.client.cancel(id).catch(() => undefined);
  await eventually(async () =>
    expect((await a.client.history(id)).map(({ event }) => event)).toContain('stopped'),
  );
  await a.stop();
  await b.start();
  const idle = new AbortController();
  const claim = b.client.claim({ waitMs: PATIENCE_MS }, idle.signal).catch(() => 'nothing');
  await a.start();

  await eventually(() => b.client.status(id));
  expect((await b.client.status(id, { waitMs: PATIENCE_MS })).status).toBe('cancelled');
  idle.abort();
  expect(await claim).toBe('nothing');
  expect(existsSync(join(b.dir, 'done'))).toBe(false);
});
