import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { type Handlers, startDaemon, untilActive } from '../../src/index.js';
import { eventually, PATIENCE_MS, testCluster } from './daemons.js';

const SCHEMA = `
name: sale
roles: [shop]
data: { item: {}, price: { type: number } }
input: [item]
output: [price]
start: charge
tasks:
  charge: { role: shop, reads: [item], writes: [price], undo: refund, errors: { DECLINED: sorry } }
  refund: { role: shop }
  sorry: { role: shop, fails: NO_SALE, work: false }
`;

/** One organization in this process, with a schema whose task `charge` is still to be bound. */
export async function testShop(tasks: object = {}, handlers?: Handlers) {
  const { dir, client } = (await testCluster(['shop'])).member('shop');
  const file = join(dir, 'config.yaml');
  const base = readFileSync(file, 'utf8');
  const configure = (settings: object) =>
    writeFileSync(
      file,
      base + stringify({ retry: { attempts: 2, firstDelay: 'PT0.01S' }, tasks: settings }),
    );
  const lines: string[] = [];
  const start = async () => {
    const daemon = await startDaemon({
      dir,
      handlers,
      log: pino({}, { write: (line) => lines.push(line) }),
    });
    onTestFinished(() => daemon.stop());
    return daemon;
  };
  configure(tasks);
  const daemon = await start();
  await untilActive(client, await client.publish({ source: SCHEMA }));

  const sell = (item: unknown = 'pen', waitMs = PATIENCE_MS) =>
    client.start({ schema: 'sale', input: { item }, waitMs });
  const incidentOf = async (item?: unknown) => {
    const { id } = await sell(item, 0);
    return eventually(async () => {
      const { incidents } = await client.status(id);
      expect(incidents).toHaveLength(1);
      return incidents[0].message;
    });
  };
  return { dir, client, daemon, start, configure, sell, incidentOf, log: () => lines.join('') };
}
