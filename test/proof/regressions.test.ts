import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeTrial, trialsOf } from './prove.js';
import { readSpecimen } from './written-specimen.js';

const SEEDS = [1, 2, 3, 4, 5];

// Each file is a small schema on which the agents and the game once disagreed.
const regressions = readdirSync(new URL('regressions', import.meta.url));

test.each(['cancelling-discriminator.yaml', ...regressions.map((file) => `regressions/${file}`)])(
  '%s',
  (file) => {
    const specimen = readSpecimen(file);
    const trials = SEEDS.flatMap((seed) => [...trialsOf(specimen, seed)]);
    expect(
      trials.filter(({ judgement }) => judgement.verdict !== 'allowed').map(describeTrial),
    ).toEqual([]);
  },
);
