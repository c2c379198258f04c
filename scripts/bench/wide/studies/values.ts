/** chain10 with small, middling and large values, each on fresh daemons. */
import type { Phase } from '../../load.js';
import { ORGS } from '../../programs/workload.js';
import { deploy, FULL_LOAD } from '../cases.js';
import { launch } from '../cluster.js';
import { requireFreeGb, stopAndWeigh } from '../disk.js';
import { withPeaks } from '../memory.js';
import { workloadSchema } from '../schemas.js';
import { inputOfSize, SIZES } from '../sized-input.js';
import type { Row, Study } from '../study.js';

const LOADS = [
  { size: '200 B', inFlight: FULL_LOAD, cases: 20_000, lone: 500 },
  { size: '20 kB', inFlight: FULL_LOAD, cases: 4000, lone: 200 },
  { size: '1 MB', inFlight: 16, cases: 100, lone: 20 },
] as const;
const HAND_OFFS = 9;
const DISK_GB = 10;

export const values: Study = async (rig, scale) => {
  requireFreeGb(DISK_GB * scale.factor);
  const speeds: Row[] = [];
  const footprints: Row[] = [];
  for (const { size, inFlight, cases, lone } of LOADS) {
    const cluster = await launch(rig, ORGS);
    const chain = await deploy(cluster, workloadSchema('chain10'), { input: inputOfSize(size) });
    const load = (): Promise<Phase> => chain.runCases(inFlight, scale.count(cases));
    await load();
    const [{ concurrency, casesPerSec }, peaks] = await withPeaks(cluster, load);
    const { p50ms } = await chain.runCases(1, scale.count(lone));
    speeds.push({
      value: size,
      'in flight': concurrency,
      'cases/s': casesPerSec,
      'MB/s handed on': (casesPerSec * HAND_OFFS * SIZES[size]) / 1e6,
      'lone median ms': p50ms,
    });
    footprints.push({ value: size, ...peaks, ...(await stopAndWeigh(cluster, chain.verified)) });
    await cluster.destroy();
  }
  const notes = [
    `Each case has an input, writes 10 values of that size and hands ${HAND_OFFS} on.`,
  ];
  return [
    { title: 'Values: chain10', rows: speeds, notes },
    { title: 'Values: peak memory, and what is stored', rows: footprints },
  ];
};
