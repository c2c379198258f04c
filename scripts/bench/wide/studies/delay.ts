/** chain10 over links that are slow in both directions, against direct ones. */
import { LocalCluster } from '../../../../src/cli/local-cluster.js';
import { readConfig } from '../../../../src/node/directory/config.js';
import type { Phase } from '../../load.js';
import type { ProxySettings } from '../../programs/wide-delay-proxy.js';
import { ORGS } from '../../programs/workload.js';
import type { Rig } from '../../rig.js';
import { deploy, FULL_LOAD } from '../cases.js';
import { launch, startOn } from '../cluster.js';
import { ratio } from '../figures.js';
import { workloadSchema } from '../schemas.js';
import type { Scale, Study } from '../study.js';

const DELAY_MS = 50;
const HAND_OFFS = 9;
/** A case spends half a second on the links, so each 1,000 a second need 500 in flight. */
const IN_FLIGHT = [FULL_LOAD, 2048, 4000];
const WARMUP_CASES = 20_000;
const CASES = 30_000;
const LONE_CASES = 30;

export const delay: Study = async (rig, scale) => {
  const direct = await measure(await launch(rig, ORGS), scale);
  const delayed = await measure(await launchBehindProxy(rig), scale);
  const delays = delayed.loneMs / DELAY_MS / HAND_OFFS;
  if (delays < 1) throw new Error('A case was quicker than its links, so it went round the proxy.');

  const lone = {
    'direct ms': direct.loneMs,
    'delayed ms': delayed.loneMs,
    'delays/hand-off': delays,
  };
  const bestDirect = Math.max(...direct.loaded.map(({ casesPerSec }) => casesPerSec));
  const rates = delayed.loaded.map(({ concurrency, casesPerSec }, index) => ({
    'in flight': concurrency,
    'direct cases/s': direct.loaded[index]?.casesPerSec,
    'delayed cases/s': casesPerSec,
    '÷ best direct': ratio(casesPerSec, bestDirect),
  }));
  const title = `${DELAY_MS} ms of delay each way`;
  return [
    { title: `${title}: the median lone chain10, of ${HAND_OFFS} hand-offs`, rows: [lone] },
    { title: `${title}: under load`, rows: rates, notes: ['The proxy shares the cores.'] },
  ];
};

async function measure(
  cluster: LocalCluster,
  scale: Scale,
): Promise<{ loneMs: number; loaded: Phase[] }> {
  const chain = await deploy(cluster, workloadSchema('chain10'));
  await chain.runCases(Math.max(...IN_FLIGHT), scale.count(WARMUP_CASES));
  const { p50ms } = await chain.runCases(1, scale.count(LONE_CASES));
  const loaded = [];
  for (const callers of IN_FLIGHT) {
    loaded.push(await chain.runCases(callers, scale.count(CASES)));
  }
  await cluster.destroy();
  return { loneMs: p50ms, loaded };
}

async function launchBehindProxy(rig: Rig): Promise<LocalCluster> {
  const cluster = await LocalCluster.create([...ORGS], { proxied: true });
  const routes = cluster.members
    .map(({ dir }) => readConfig(dir))
    .map(({ announce, listen }) => ({ from: portOf(announce?.[0]), to: portOf(listen) }));
  const settings: ProxySettings = { delayMs: DELAY_MS, routes };
  rig.start(process.execPath, [rig.program('wide-delay-proxy'), JSON.stringify(settings)]);
  return startOn(rig, cluster);
}

function portOf(multiaddr = ''): number {
  return Number(multiaddr.split('/').at(-1));
}
