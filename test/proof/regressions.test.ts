import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileSource } from '../../src/partition/compile.js';
import { describeTrial, trialsOf } from './prove.js';

const FOLDER = new URL('regressions/', import.meta.url);

// Each file is the smallest schema on which the proof once found a bug.
test.each(readdirSync(FOLDER))('%s', (file) => {
  const { schema: source, seeds = 3 } = parse(readFileSync(new URL(file, FOLDER), 'utf8'));
  const { compiled, problems } = compileSource(source);
  if (!compiled || problems.length > 0) expect.fail(JSON.stringify(problems));
  const bind = Object.fromEntries(source.roles.map((role) => [role, role]));

  for (let seed = 1; seed <= seeds; seed++) {
    for (const trial of trialsOf({ source, compiled, bind }, seed)) {
      if (trial.judgement.verdict !== 'allowed') expect.fail(describeTrial(trial));
    }
  }
});
