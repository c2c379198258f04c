/** Whether memory and rate stay level under a long full load, and what it leaves on disk. */
import { ORGS } from '../../programs/workload.js';
import type { Rig } from '../../rig.js';
import { deploy, FULL_LOAD } from '../cases.js';
import { launch } from '../cluster.js';
import { requireFreeGb, stopAndWeigh } from '../disk.js';
import { withPeaks } from '../memory.js';
import { workloadSchema } from '../schemas.js';
import type { Row, Study } from '../study.js';

const PERIODS = 10;
const PERIOD_S = 60;
const FAN_CASES = 50_000;
const DISK_GB = 40;

export const soak: Study = async (rig, scale) => {
  requireFreeGb(DISK_GB * scale.factor);
  const seconds = scale.seconds(PERIOD_S);
  const cluster = await launch(rig, ORGS);
  const chain = await deploy(cluster, workloadSchema('chain10'));
  const periods: Row[] = [];
  for (let period = 1; period <= PERIODS; period++) {
    const [{ casesPerSec, p99ms }, peaks] = await withPeaks(cluster, () =>
      chain.runWhile(FULL_LOAD, (elapsedS) => elapsedS < seconds),
    );
    periods.push({
      'until s': period * seconds,
      'cases/s': casesPerSec,
      'p99 ms': p99ms,
      ...peaks,
    });
  }
  const cases = chain.verified;
  const stored = { schema: 'chain10', cases, ...(await stopAndWeigh(cluster, cases)) };
  await cluster.destroy();

  return [
    { title: 'Soak: chain10 at full load', rows: periods, notes: ['Memory is the peak.'] },
    {
      title: 'Stored at each daemon',
      rows: [stored, await weighFan(rig, scale.count(FAN_CASES))],
      notes: ['This includes acknowledged frames, which are removed after 7 days.'],
    },
  ];
};

async function weighFan(rig: Rig, cases: number): Promise<Row> {
  const cluster = await launch(rig, ORGS);
  const fan = await deploy(cluster, workloadSchema('fan8'));
  await fan.runCases(FULL_LOAD, cases);
  return { schema: 'fan8', cases, ...(await stopAndWeigh(cluster, cases)) };
}
