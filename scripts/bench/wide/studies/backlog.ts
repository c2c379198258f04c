/** `c` is down while cases of chain10 queue for it at `b`. Bystanders need only `a` and `b`. */
import type { LocalCluster } from '../../../../src/cli/local-cluster.js';
import type { Phase } from '../../load.js';
import { ORGS } from '../../programs/workload.js';
import { deploy, FULL_LOAD } from '../cases.js';
import { INITIATOR, launch, until } from '../cluster.js';
import { requireFreeGb } from '../disk.js';
import { ratio, timeMs } from '../figures.js';
import { type Peaks, withPeaks } from '../memory.js';
import { roundTrip, workloadSchema } from '../schemas.js';
import type { Row, Study } from '../study.js';
import { UnawaitedCases } from '../unawaited-cases.js';

const BACKLOG = 100_000;
const PHASE_S = 10;
const DISK_GB = 10;

const CHAIN = workloadSchema('chain10');

export const backlog: Study = async (rig, scale) => {
  requireFreeGb(DISK_GB * scale.factor);
  const [count, seconds] = [scale.count(BACKLOG), scale.seconds(PHASE_S)];
  const cluster = await launch(rig, ORGS);
  const chain = await deploy(cluster, CHAIN);
  const bystanders = await deploy(cluster, roundTrip('bystander', ['a', 'b'], 10));
  for (const generator of [chain, bystanders]) await generator.run(FULL_LOAD, seconds);

  const [normal, normalPeaks] = await withPeaks(cluster, () => chain.run(FULL_LOAD, seconds));
  const [before, beforePeaks] = await withPeaks(cluster, () => bystanders.run(FULL_LOAD, seconds));
  const chainFigures = (rate: number): Row => ({
    'chain10/s': rate,
    '÷ normal': ratio(rate, normal.casesPerSec),
  });
  const bystanderFigures = ({ casesPerSec, p99ms }: Phase): Row => ({
    'bystanders/s': casesPerSec,
    '÷ before': ratio(casesPerSec, before.casesPerSec),
    'their p99 ms': p99ms,
  });

  const [first, queuePeaks] = await queueUp(cluster, count);
  const [down, downPeaks] = await withPeaks(cluster, () => bystanders.run(FULL_LOAD, seconds));
  await cluster.member('c').start();
  const [aloneMs, alonePeaks] = await withPeaks(cluster, () => timeMs(() => first.untilEnded()));
  await first.verifyAll();

  // A second outage, since bystanders would take cores from the catch-up that is timed above.
  const [second] = await queueUp(cluster, count);
  await cluster.member('c').start();
  let isBehind = true;
  const [[sharedMs, during], sharedPeaks] = await withPeaks(cluster, () =>
    Promise.all([
      timeMs(() => second.untilEnded()).finally(() => (isBehind = false)),
      bystanders.runWhile(FULL_LOAD, () => isBehind),
    ]),
  );
  await second.verifyAll();

  const rows = [
    { phase: 'normal', ...normalPeaks, ...chainFigures(normal.casesPerSec) },
    { phase: 'before', ...beforePeaks, ...bystanderFigures(before) },
    { phase: 'c down, cases queuing', ...queuePeaks },
    { phase: 'c down, cases queued', ...downPeaks, ...bystanderFigures(down) },
    { phase: 'catching up', ...alonePeaks, ...chainFigures((1000 * count) / aloneMs) },
    {
      phase: 'catching up, with bystanders',
      ...sharedPeaks,
      ...chainFigures((1000 * count) / sharedMs),
      ...bystanderFigures(during),
    },
  ];
  const notes = [
    'A catch-up lasts from when c is ready until the last case has ended. Memory is the peak.',
    'A queued case has 8 of its 10 tasks left. In the last row, both kinds share the cores.',
  ];
  return [{ title: `A backlog of ${count} cases`, rows, notes }];
};

/** Kills `c`, and resolves once all the cases have got as far as they can without it. */
async function queueUp(cluster: LocalCluster, count: number): Promise<[UnawaitedCases, Peaks]> {
  await cluster.member('c').stop('SIGKILL');
  const { client } = cluster.member(INITIATOR);
  return withPeaks(cluster, async () => {
    const cases = new UnawaitedCases(cluster, CHAIN);
    await cases.startMany(count, FULL_LOAD);
    await until(async () => (await client.work({ limit: 1 })).items.length === 0);
    await until(async () =>
      (await client.partners()).some(({ org, backlog }) => org === 'b' && backlog === 0),
    );
    return cases;
  });
}
