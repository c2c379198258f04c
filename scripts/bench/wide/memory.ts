import type { LocalCluster, Member } from '../../../src/cli/local-cluster.js';
import { rssMb } from '../usage.js';

const SAMPLE_EVERY_MS = 100;

/** The highest resident set of each daemon, under headings such as `a MB`. */
export type Peaks = Record<string, number | undefined>;

export function residentMb({ pid }: Member): number | undefined {
  return pid === undefined ? undefined : rssMb([pid]);
}

export async function withPeaks<Result>(
  { members }: LocalCluster,
  action: () => Promise<Result>,
): Promise<[Result, Peaks]> {
  const peaks: Peaks = {};
  const sample = (): void => {
    for (const member of members) {
      const heading = `${member.org} MB`;
      // A daemon that is down has no figure.
      peaks[heading] = Math.max(peaks[heading] ?? 0, residentMb(member) ?? 0) || undefined;
    }
  };
  const sampler = setInterval(sample, SAMPLE_EVERY_MS);
  const result = await action().finally(() => clearInterval(sampler));
  sample();
  return [result, peaks];
}
