/**
 * Holds seeded random runs against the token game, or with --recovery, against the invariants:
 * npx tsx scripts/prove.ts [--recovery] --runs N --seed S
 */
import { parseArgs } from 'node:util';
import { describeTrial, trials } from '../test/proof/prove.js';
import { recoveryTrials } from '../test/proof/recovery/prove.js';
import { Tally } from '../test/proof/tally.js';

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '100000' },
    seed: { type: 'string', default: '1' },
    recovery: { type: 'boolean', default: false },
  },
});
const [runs, seed] = [Number(values.runs), Number(values.seed)];
if (!Number.isSafeInteger(runs) || runs < 1 || !Number.isSafeInteger(seed)) {
  console.error('--runs takes a whole number above 0, and --seed a whole number.');
  process.exit(2);
}

const tally = new Tally();
const startedAt = performance.now();
for (const trial of (values.recovery ? recoveryTrials : trials)(seed)) {
  tally.add(trial);
  if (trial.judgement.verdict !== 'allowed') console.log(`${describeTrial(trial)}\n`);
  if (tally.runs === runs) break;
  if (tally.runs % 5000 === 0)
    console.error(`${tally.runs} runs, ${tally.unproved.length} unproved`);
}
const seconds = (performance.now() - startedAt) / 1000;
console.log(`${tally}\n${seconds.toFixed(1)} s, ${Math.round(runs / seconds)} runs a second.`);
process.exitCode = tally.unproved.length > 0 ? 1 : 0;
