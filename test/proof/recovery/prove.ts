/** Runs random schemas with errors, deadlines and undo, and holds each run against the invariants. */
import { stringify } from 'yaml';
import { Random } from '../../../src/simulation/random.js';
import { describeSchema, generate, type Specimen } from '../generator/specimen.js';
import type { Trial } from '../prove.js';
import { decorate, revise, tasksOf } from './decorations.js';
import { RecoveryDriver } from './driver.js';
import { randomSettings } from './settings.js';

const RUNS_FOR_EACH_SEED = 3;

/** Never ends. */
export function* recoveryTrials(firstSeed: number): Generator<Trial> {
  for (let seed = firstSeed; ; seed++) yield* recoveryTrialsOf(versionsFor(seed), seed);
}

export function versionsFor(seed: number): Specimen[] {
  const random = new Random(seed);
  const specimen = decorate(generate(random), random);
  return [specimen, revise(specimen, random) ?? []].flat();
}

export function* recoveryTrialsOf(versions: Specimen[], seed: number): Generator<Trial> {
  const random = new Random(seed);
  const tasks = new Set(versions.flatMap(({ source }) => Object.keys(tasksOf(source))));
  for (let run = 0; run < RUNS_FOR_EACH_SEED; run++) {
    const settings = randomSettings([...tasks], random);
    const driver = new RecoveryDriver(versions, settings, seed * RUNS_FOR_EACH_SEED + run);
    const describe = () =>
      [
        ...versions.map(describeSchema),
        stringify(settings, { collectionStyle: 'flow', lineWidth: 0 }),
        driver.site.chronicle.lines.join('\n'),
      ].join('\n');
    try {
      const exercised = [...new Set(driver.play())];
      yield { seed, describe, judgement: { verdict: 'allowed', exercised } };
    } catch (error) {
      const reason = (error as Error).stack ?? String(error);
      yield { seed, describe, judgement: { verdict: 'forbidden', reason } };
    }
  }
}
