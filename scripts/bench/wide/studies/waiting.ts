/** One daemon with a million cases that wait, each with a key, a timer and work on offer. */
import type { LocalCluster, Member } from '../../../../src/cli/local-cluster.js';
import type { LoadGenerator } from '../../load.js';
import type { Rig } from '../../rig.js';
import { deploy, FULL_LOAD } from '../cases.js';
import { INITIATOR, launch } from '../cluster.js';
import { requireFreeGb } from '../disk.js';
import { median, ratio, timeMs } from '../figures.js';
import { residentMb, withPeaks } from '../memory.js';
import { keyOf, RARE_CASES, timeQueries } from '../queries.js';
import { inARow, readSchema, type Schema, through, workloadSchema } from '../schemas.js';
import type { Scale, Study, Table } from '../study.js';

const FEW = 1000;
const MANY = 1_000_000;
const QUERY_ROUNDS = 50;
const WARMUP_CASES = 20_000;
const CASES_PER_ROUND = 10_000;
const ROUNDS = 5;
const DISK_GB = 5;

interface Store {
  cluster: LocalCluster;
  daemon: Member;
  newCases: LoadGenerator;
}

type Figures = Record<string, number | undefined>;

export const waiting: Study = async (rig, scale) => {
  requireFreeGb(DISK_GB * scale.factor);
  const count = Math.max(2 * FEW, scale.count(MANY));
  const [empty, few, many] = await Promise.all([open(rig), open(rig), open(rig)]);
  const withFew = await fillAndProbe(few, FEW, scale);
  const withMany = await fillAndProbe(many, count, scale);
  const rows = Object.keys(withFew).map((figure) => ({
    figure,
    [`${FEW} cases`]: withFew[figure],
    [`${count} cases`]: withMany[figure],
    ratio: ratio(withMany[figure], withFew[figure]),
  }));
  const notes = ['Queries are timed after the restarts: medians, with pages of 100.'];
  return [{ title: 'Waiting cases', rows, notes }, await compareNewCases(empty, many, scale)];
};

async function open(rig: Rig): Promise<Store> {
  const cluster = await launch(rig, [INITIATOR]);
  const chain = { ...workloadSchema('chain10'), expected: through(inARow(10), () => INITIATOR) };
  const bind = { b: INITIATOR, c: INITIATOR };
  const newCases = await deploy(cluster, chain, { bind, key: (id) => `new-${id}` });
  return { cluster, daemon: cluster.member(INITIATOR), newCases };
}

async function fillAndProbe(store: Store, count: number, scale: Scale): Promise<Figures> {
  const { cluster, daemon } = store;
  const rare = await deploy(cluster, waitingSchema('rare'), { waitMs: 0 });
  const common = await deploy(cluster, waitingSchema('waiting'), { waitMs: 0, key: keyOf });
  await rare.runCases(1, RARE_CASES);
  const [, peaks] = await withPeaks(cluster, () => common.runCases(FULL_LOAD, count));

  const figures: Figures = {
    'peak while they are started, MB': peaks[`${INITIATOR} MB`],
    'ready after a kill, ms': await restart(daemon, 'SIGKILL'),
    'ready after a stop, ms': await restart(daemon, 'SIGTERM'),
    'resident when ready, MB': residentMb(daemon),
  };
  const times = await timeQueries(daemon.client, count, Math.max(5, scale.count(QUERY_ROUNDS)));
  for (const [query, ms] of Object.entries(times)) figures[`${query}, ms`] = ms;
  return { ...figures, 'resident after the queries, MB': residentMb(daemon) };
}

/** The two take turns, so that a slow spell of the machine falls on both. */
async function compareNewCases(empty: Store, full: Store, scale: Scale): Promise<Table> {
  const sides = [empty, full].map((store) => ({ ...store, rates: [] as number[] }));
  for (const { daemon, newCases } of sides) {
    await restart(daemon, 'SIGTERM');
    await newCases.runCases(FULL_LOAD, scale.count(WARMUP_CASES));
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { newCases, rates } of sides) {
      rates.push((await newCases.runCases(FULL_LOAD, scale.count(CASES_PER_ROUND))).casesPerSec);
    }
  }
  const medians = sides.map(({ rates }) => median(rates));
  return {
    title: 'New cases: chain10 with keys, all at the one daemon',
    rows: sides.map(({ daemon }, side) => ({
      store: daemon === empty.daemon ? 'empty' : 'full',
      'cases/s': medians[side],
      '÷ empty': ratio(medians[side], medians[0]),
      'resident MB': residentMb(daemon),
    })),
    notes: [`Both are restarted and warmed alike. Rates are medians of ${ROUNDS} rounds.`],
  };
}

function waitingSchema(name: string): Schema {
  return { name, source: readSchema(name), expected: () => ({ status: 'running' }) };
}

async function restart(daemon: Member, signal: NodeJS.Signals): Promise<number> {
  await daemon.stop(signal);
  return timeMs(() => daemon.start());
}
