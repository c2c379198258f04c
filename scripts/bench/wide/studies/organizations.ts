/** Whether a hand-off costs more where there are more partners. */
import type { Phase } from '../../load.js';
import { deploy, FULL_LOAD } from '../cases.js';
import { launch } from '../cluster.js';
import { requireFreeGb } from '../disk.js';
import { ratio } from '../figures.js';
import { roundTrip } from '../schemas.js';
import type { Study } from '../study.js';

const NAMES = [...'abcdefghijklmnopqrst'];
const FEWEST = 3;
const SIZES = [FEWEST, 10, 20];
const HAND_OFFS = 20;
/** Each daemon compiles its own code, so each is warmed with the same number of tasks. */
const WARMUP_CASES_PER_ORG = 2000;
const CASES = 10_000;
const DISK_GB = 5;

export const organizations: Study = async (rig, scale) => {
  requireFreeGb(DISK_GB * scale.factor);
  const runs: { size: number; visited: number; phase: Phase }[] = [];
  for (const size of SIZES) {
    const cluster = await launch(rig, NAMES.slice(0, size));
    for (const visited of new Set([FEWEST, size])) {
      const chain = roundTrip(`through-${visited}`, NAMES.slice(0, visited), HAND_OFFS);
      const generator = await deploy(cluster, chain);
      await generator.runCases(FULL_LOAD, scale.count(WARMUP_CASES_PER_ORG * visited));
      // The second load gives each daemon as many cases at a time as one of three has.
      for (const inFlight of new Set([FULL_LOAD, Math.round((FULL_LOAD * visited) / FEWEST)])) {
        runs.push({ size, visited, phase: await generator.runCases(inFlight, scale.count(CASES)) });
      }
    }
    await cluster.destroy();
  }

  const rows = runs.map(({ size, visited, phase }) => ({
    organizations: size,
    'on the chain': visited,
    'in flight': phase.concurrency,
    'cases/s': phase.casesPerSec,
    'CPU ms/hand-off': ratio(phase.cpuMsPerCase, HAND_OFFS),
    [`÷ with ${FEWEST}`]: ratio(phase.cpuMsPerCase, runs[0]?.phase.cpuMsPerCase),
  }));
  const notes = [
    'All are partners of each other. CPU time is that of all daemons, idle ones included.',
    'The same cases in flight make thinner batches when spread over more daemons.',
  ];
  return [{ title: `Organizations: a chain of ${HAND_OFFS} hand-offs`, rows, notes }];
};
