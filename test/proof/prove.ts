/** Runs random schemas on simulated peers, and holds each run against the token game. */
import { MAX_SUBNET_DEPTH } from '../../src/schema/limits.js';
import { ALL_FAULTS, type Faults, NO_FAULTS } from '../../src/simulation/faults.js';
import { Random } from '../../src/simulation/random.js';
import { World } from '../../src/simulation/world.js';
import { Driver } from './driver/driver.js';
import { Rules } from './game/net.js';
import { describeSchema, generate, type Specimen } from './generator/specimen.js';
import { describeHistory } from './history.js';
import { type Judgement, linearize } from './linearize.js';

/** One seed gives one schema, and this many cases of it. */
export const RUNS_FOR_EACH_SEED = 10;

export const FAULT_MIXES: Faults[] = [
  { ...NO_FAULTS, maxDelayMs: 10 },
  { ...NO_FAULTS, maxDelayMs: 200, duplication: 0.1 },
  { ...ALL_FAULTS, loss: 0.02, crash: 0.03 },
  ALL_FAULTS,
];

const TOO_DEEP = `Subnets may nest ${MAX_SUBNET_DEPTH} deep`;

export interface Trial {
  seed: number;
  judgement: Judgement;
  /** The schema, and what happened. */
  describe(): string;
}

/** Never ends. */
export function* trials(firstSeed: number): Generator<Trial> {
  for (let seed = firstSeed; ; seed++) yield* trialsOf(generate(new Random(seed)), seed);
}

export function* trialsOf(specimen: Specimen, seed: number): Generator<Trial> {
  const { source, compiled, bind } = specimen;
  const orgs = [...new Set(Object.values(bind))];
  const rules = new Rules(source);
  let driver: Driver | undefined;
  const world = new World({ orgs, seed, observe: (notice, org) => driver?.hear(notice, org) });
  world.deploy(compiled, bind);

  for (let run = 0; run < RUNS_FOR_EACH_SEED; run++) {
    world.faults = world.random.pick(FAULT_MIXES);
    driver = new Driver(world, source);
    const judgement = judge(driver, rules);
    // The game knows no limit to recursion, so a run that meets Tutti's is not counted.
    if (judgement.verdict === 'forbidden' && judgement.reason.includes(TOO_DEEP)) return;
    const { history } = driver;
    const describe = () => `${describeSchema(specimen)}\n\n${describeHistory(history)}`;
    yield { seed, judgement, describe };
    // What a broken case leaves behind would spoil the next.
    if (judgement.verdict === 'forbidden') return;
  }
}

function judge(driver: Driver, rules: Rules): Judgement {
  try {
    driver.play();
  } catch (error) {
    return { verdict: 'forbidden', reason: (error as Error).stack ?? String(error) };
  }
  const judgement = linearize(rules, driver.history);
  if (judgement.verdict !== 'allowed') return judgement;
  return { ...judgement, exercised: [...judgement.exercised, ...driver.noted] };
}

export function describeTrial({ seed, judgement, describe }: Trial): string {
  return [
    `Seed ${seed}: ${judgement.verdict === 'forbidden' ? judgement.reason : judgement.verdict}`,
    describe(),
  ].join('\n\n');
}
