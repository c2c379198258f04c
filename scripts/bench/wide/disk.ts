import { readdirSync, statfsSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Member } from '../../../src/cli/local-cluster.js';

export function requireFreeGb(needed: number): void {
  const { bavail, bsize } = statfsSync(tmpdir());
  const free = (bavail * bsize) / 1e9;
  if (free >= needed) return;
  const shortfall = `This needs ${needed.toFixed(1)} GB in ${tmpdir()}, which has ${free.toFixed(1)}.`;
  throw new Error(`${shortfall} Lower --scale, or set TMPDIR.`);
}

/** The size of a daemon's directory. Stopping it first folds the write-ahead log into the store. */
export async function stopAndWeigh(member: Member): Promise<number> {
  await member.stop();
  return readdirSync(member.dir, { recursive: true, encoding: 'utf8' })
    .map((file) => statSync(join(member.dir, file)).size)
    .reduce((total, bytes) => total + bytes, 0);
}
