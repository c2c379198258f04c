import { statSync } from 'node:fs';
import { join } from 'node:path';
import { multiaddr } from '@multiformats/multiaddr';
import { expect, it, onTestFinished } from 'vitest';
import { ownCard } from '../../src/node/directory/card.js';
import { initOrganization } from '../../src/node/directory/init.js';
import { publicKey, readKeys } from '../../src/node/directory/keys.js';
import { createNode, inboxTopic } from '../../src/node/network/libp2p.js';
import { Sealer } from '../../src/node/network/sealing.js';
import {
  contentsOf,
  eventually,
  PATIENCE_MS,
  testCluster,
  useHandlers,
} from '../support/daemons.js';

const SCHEMA = `
name: deal
roles: [a, b, c]
data: { goods: {}, hiddenmargin: {}, proof: {} }
input: [goods]
output: [proof]
start: distantnegotiation
tasks:
  distantnegotiation: { role: b, writes: [hiddenmargin], next: pack }
  pack: { role: b, next: ship }
  ship: { role: c, reads: [goods], next: bill }
  bill: { role: a, reads: [hiddenmargin], writes: [proof] }
`;
const HANDLERS = `export default {
  distantnegotiation: () => ({ hiddenmargin: 'forty-percent' }),
  pack() {},
  ship() {},
  bill: ({ hiddenmargin }) => ({ proof: hiddenmargin }),
}`;

async function deal(orgs: string[], running: string[]) {
  const cluster = await testCluster(orgs);
  useHandlers(cluster, HANDLERS);
  await Promise.all(running.map((org) => cluster.member(org).start()));
  await cluster.publish('a', SCHEMA);
  const run = async () => {
    const request = { schema: 'deal', input: { goods: 'marimba' }, waitMs: PATIENCE_MS };
    expect((await cluster.member('a').client.start(request)).output).toEqual({
      proof: 'forty-percent',
    });
  };
  return { cluster, run };
}

/** A bare libp2p node with the keys in `dir`, which dials the organization in `target`. */
async function intrude(dir: string, target: string) {
  const { peerId, addresses } = ownCard(target);
  const topic = inboxTopic(peerId);
  const node = await createNode({
    signingKey: readKeys(dir).signing,
    listen: [],
    admits: () => true,
  });
  await node.start();
  onTestFinished(() => node.stop());
  const dial = () => node.dial(multiaddr(`${String(addresses[0])}/p2p/${peerId}`));
  return { node, topic, dial, pubsub: node.services.pubsub };
}

it('leaves no trace at a role of a field that passes it by, or of a distant task', async () => {
  const { cluster, run } = await deal(['a', 'b', 'c'], ['a', 'b', 'c']);
  await run();
  const c = cluster.member('c');
  expect(await c.stop()).toBe(0);

  const [atB, atC] = [contentsOf(cluster.member('b').dir), contentsOf(c.dir) + c.log];
  expect(atC).toContain('marimba');
  expect(atB).not.toContain('marimba');
  for (const secret of ['forty-percent', 'hiddenmargin', 'distantnegotiation']) {
    expect(atB).toContain(secret);
    expect(atC).not.toContain(secret);
  }
  for (const file of ['.', 'keys.json', 'api.token', 'store.db', 'store.db-wal']) {
    expect(statSync(join(cluster.member('b').dir, file)).mode & 0o077, file).toBe(0);
  }
});

it("lets a partner that subscribes to another's topic read nothing, and refuses its garbage", async () => {
  const { cluster, run } = await deal(['a', 'b', 'c', 'spy'], ['a', 'b', 'c']);
  const [a, b, spy] = [cluster.member('a'), cluster.member('b'), cluster.member('spy')];
  const { pubsub, topic, dial } = await intrude(spy.dir, a.dir);
  const overheard: Uint8Array[] = [];
  pubsub.addEventListener('message', ({ detail }) => overheard.push(detail.data));
  pubsub.subscribe(topic);
  await dial();
  await eventually(async () => {
    await run();
    expect(overheard.length).toBeGreaterThan(3);
  });

  const asA = { peerId: ownCard(a.dir).peerId, key: readKeys(spy.dir).encryption };
  const { peerId, encryptionKey } = ownCard(b.dir);
  const sealer = new Sealer(asA, { peerId, key: publicKey('X25519', encryptionKey) });
  for (const bytes of overheard) {
    expect(Buffer.from(bytes).toString('latin1')).not.toMatch(/forty-percent|marimba/);
    expect(() => sealer.open(bytes)).toThrow();
  }

  await pubsub.publish(topic, overheard[0] ?? Uint8Array.of());
  await eventually(() => expect(a.log).toContain('Refused an envelope from spy'));
  await run();
});

it('refuses a peer that is not a partner', async () => {
  const cluster = await testCluster(['a']);
  const a = cluster.member('a');
  await a.start();
  const dir = join(cluster.folder, 'stranger');
  const { peerId } = await initOrganization({
    dir,
    org: 'stranger',
    listen: '/ip4/127.0.0.1/tcp/0',
  });
  const { node, dial } = await intrude(dir, a.dir);
  await dial().catch(() => undefined);
  await eventually(() => expect(a.log).toContain(`Refused a connection from ${peerId}`));
  await eventually(() => expect(node.getConnections()).toEqual([]));
});
