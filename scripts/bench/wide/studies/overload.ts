/** Far more cases of chain10 than the daemons can finish, from callers who do not wait for them. */
import { ORGS } from '../../programs/workload.js';
import { INITIATOR, launch } from '../cluster.js';
import { requireFreeGb } from '../disk.js';
import { timeMs } from '../figures.js';
import { withPeaks } from '../memory.js';
import { flood, MAX_UNANSWERED } from '../open-loop.js';
import { workloadSchema } from '../schemas.js';
import { inputOfSize } from '../sized-input.js';
import type { Row, Study } from '../study.js';
import { UnawaitedCases } from '../unawaited-cases.js';

const FLOODS = [
  { size: '200 B', count: 300_000, perSec: 30_000 },
  { size: '20 kB', count: 15_000, perSec: 5000 },
  { size: '1 MB', count: 300, perSec: 300 },
] as const;
const DISK_GB = 15;

const CHAIN = workloadSchema('chain10');

export const overload: Study = async (rig, scale) => {
  requireFreeGb(DISK_GB * scale.factor);
  const rows: Row[] = [];
  for (const { size, count, perSec } of FLOODS) {
    const cluster = await launch(rig, ORGS);
    await cluster.publish(INITIATOR, CHAIN.source);
    const cases = new UnawaitedCases(cluster, CHAIN, inputOfSize(size));
    const [figures, peaks] = await withPeaks(cluster, async () => {
      const sending = await flood(() => cases.start(), { count: scale.count(count), perSec });
      return {
        'sent/s': sending.sentPerSec,
        'most unanswered': sending.mostUnanswered,
        accepted: cases.accepted,
        'refused (429)': sending.refused,
        'then drained in s': (await timeMs(() => cases.untilEnded())) / 1000,
      };
    });
    await cases.verifyAll();
    rows.push({ input: size, ...figures, ...peaks });
    await cluster.destroy();
  }
  const notes = [
    'Every accepted case completed, and any 429 carried Retry-After. Memory is the peak.',
    `Sending pauses while ${MAX_UNANSWERED} requests are unanswered.`,
  ];
  return [{ title: 'Overload', rows, notes }];
};
