/** What a task costs in each pattern, against one that is simply handed on. */
import type { LocalCluster } from '../../../../src/cli/local-cluster.js';
import { LoadGenerator, type Phase } from '../../load.js';
import { ORGS } from '../../programs/workload.js';
import { casesOf, FULL_LOAD } from '../cases.js';
import { INITIATOR, launch, pidsOf } from '../cluster.js';
import { ratio } from '../figures.js';
import { type Pattern, PATTERNS, SEQUENCE } from '../pattern-list.js';
import { readSchema } from '../schemas.js';
import type { Row, Study } from '../study.js';

const WARMUP_CASES = 1500;
const CASES = 5000;

interface Run {
  pattern: Pattern;
  phase: Phase;
}

export const patterns: Study = async (rig, scale) => {
  const cluster = await launch(rig, ORGS);
  await cluster.publish(INITIATOR, readSchema('tally'));
  // All are warmed before any is measured, since one pattern changes how another's code is compiled.
  for (const pattern of [...PATTERNS, SEQUENCE]) {
    await cluster.publish(INITIATOR, pattern.source);
    await run(cluster, pattern, scale.count(WARMUP_CASES));
  }

  const runs: Run[] = [];
  for (const pattern of [SEQUENCE, ...PATTERNS, SEQUENCE]) {
    runs.push(await run(cluster, pattern, scale.count(CASES)));
  }
  const plain = runs.filter(({ pattern }) => pattern === SEQUENCE).map(cpuMsPerTask);
  const plainMs = plain.reduce<number>((total, ms = 0) => total + ms, 0) / plain.length;
  return [
    {
      title: `Patterns: ${scale.count(CASES)} cases of each, up to ${FULL_LOAD} in flight`,
      rows: runs.map((each) => rowOf(each, plainMs)),
      notes: [
        'A task is a run of a handler, be it an instance or an undo, or a timer that fires.',
        'Offers that are withdrawn add to the cost, and do not count as tasks.',
        'Plain is the mean of the two runs of chain10.',
      ],
    },
  ];
};

/** Handlers' runs are counted too, since a result cannot show undos or work that writes nothing. */
async function run(cluster: LocalCluster, pattern: Pattern, count: number): Promise<Run> {
  const generator = new LoadGenerator(casesOf(cluster, pattern), pidsOf(cluster));
  const before = await handlerRuns(cluster);
  const phase = await generator.runCases(FULL_LOAD, count);
  const [found, expected] = [(await handlerRuns(cluster)) - before, count * pattern.handled];
  if (found !== expected)
    throw new Error(`${pattern.name} ran ${found} handlers, not ${expected}.`);
  return { pattern, phase };
}

async function handlerRuns(cluster: LocalCluster): Promise<number> {
  const { client } = cluster.member(INITIATOR);
  const { output } = await client.start({ schema: 'tally', input: { total: 0 }, waitMs: 60_000 });
  return Number(output?.total);
}

function tasksOf({ handled, timers = 0 }: Pattern): number {
  return handled + timers;
}

function cpuMsPerTask({ pattern, phase }: Run): number | undefined {
  return ratio(phase.cpuMsPerCase, tasksOf(pattern));
}

function rowOf(run: Run, plainMs: number): Row {
  const { pattern, phase } = run;
  return {
    schema: pattern.name,
    patterns: pattern.numbers,
    tasks: tasksOf(pattern),
    withdrawn: pattern.withdrawn,
    'cases/s': phase.casesPerSec,
    'CPU ms/task': cpuMsPerTask(run),
    '÷ plain': ratio(cpuMsPerTask(run), plainMs),
  };
}
