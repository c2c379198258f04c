import { readdirSync, statfsSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { LocalCluster } from '../../../src/cli/local-cluster.js';
import type { Row } from './study.js';

export function requireFreeGb(needed: number): void {
  const { bavail, bsize } = statfsSync(tmpdir());
  const free = (bavail * bsize) / 1e9;
  if (free >= needed) return;
  const shortfall = `This needs ${needed.toFixed(1)} GB in ${tmpdir()}, which has ${free.toFixed(1)}.`;
  throw new Error(`${shortfall} Lower --scale, or set TMPDIR.`);
}

/** What each daemon has stored for a case. Stopping it folds its write-ahead log into the store. */
export async function stopAndWeigh({ members }: LocalCluster, cases: number): Promise<Row> {
  await Promise.all(members.map((member) => member.stop()));
  return Object.fromEntries(
    members.map(({ org, dir }) => [`${org} kB/case`, bytesIn(dir) / 1000 / cases]),
  );
}

function bytesIn(dir: string): number {
  return readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .map((file) => statSync(join(dir, file)).size)
    .reduce((total, bytes) => total + bytes, 0);
}
