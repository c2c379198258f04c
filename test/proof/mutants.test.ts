import { expect, test } from 'vitest';
import { Random } from '../../src/simulation/random.js';
import { generate } from './generator/specimen.js';
import { trialsOf } from './prove.js';
import { sabotaged, where } from './sabotage.js';
import { readSpecimen } from './written-specimen.js';

const SEEDS = 600;

const withEach = ({ call }, changes) => ({ call: { ...call, each: { ...call.each, ...changes } } });

const MUTANTS = {
  'an AND-join fires for each token': where(
    (it) => it.join === 'and',
    () => ({ join: 'xor' }),
  ),
  'an OR-join does not look ahead': where(
    (it) => it.join === 'or',
    () => ({ join: 'xor' }),
  ),
  'an OR-join waits for every flow': where(
    (it) => it.join === 'or',
    () => ({ join: 'and' }),
  ),
  'a matched OR-join does not count': where(
    (it) => it.join === 'matched',
    () => ({ join: 'xor' }),
  ),
  'an N-of-M join does not swallow the rest': where(
    (it) => it.quorum === 1,
    () => ({ quorum: null }),
  ),
  'a cancellation forgives no debt': where(
    (it) => it.forgives?.length,
    () => ({ forgives: [] }),
  ),
  'a claim needs no grant': where(
    (it) => it.contested && it.work,
    () => ({ contested: false }),
  ),
  'a mutex excludes nobody': where(
    (it) => typeof it.mutex === 'number',
    () => ({ mutex: null }),
  ),
  'a milestone is ignored': where(
    (it) => typeof it.milestone === 'number',
    () => ({ milestone: null }),
  ),
  'a timer fires early': where(
    (it) => it.afterMs,
    (it) => ({ afterMs: it.afterMs - 500 }),
  ),
  'a timer fires late': where(
    (it) => it.afterMs,
    (it) => ({ afterMs: it.afterMs + 500 }),
  ),
  'a cancellation spares running work': where(
    (it) => it.withdraws?.length,
    () => ({ withdraws: [] }),
  ),
  'a cancellation spares tokens': where(
    (it) => it.clears?.length,
    () => ({ clears: [] }),
  ),
  'a canceller goes on before a subnet has stopped': where(
    (it) => it.composite && it.contested,
    () => ({ composite: false }),
  ),
  'a task that cancels its net ends only its branch': where(
    (it) => it.ends === 'net',
    () => ({ ends: null }),
  ),
  'a threshold is one too high': where(
    (it) => it.call?.each?.threshold,
    (it) => withEach(it, { threshold: it.call.each.threshold + 1 }),
  ),
  'instances do not take turns': where(
    (it) => it.call?.each?.sequential,
    (it) => withEach(it, { sequential: false }),
  ),
  'a token forgets what its task wrote': where(
    (it) => it.outputs?.length,
    (it) => ({ outputs: it.outputs.map((flow) => ({ ...flow, drops: it.writes })) }),
  ),
};

const written = readSpecimen('cancelling-discriminator.yaml');
const generated = [];

/** Only the game's verdicts count here: a crash or a leftover would be too easy a catch. */
function isCaughtByTheGame(sabotage) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const specimen = seed % 3 === 0 ? written : (generated[seed] ??= generate(new Random(seed)));
    const mutant = sabotaged(specimen, sabotage);
    if (!mutant) continue;
    for (const { judgement } of trialsOf(mutant, seed)) {
      if (judgement.verdict === 'forbidden' && judgement.reason.startsWith('No run explains'))
        return true;
    }
  }
  return false;
}

test.each(Object.keys(MUTANTS))('the proof fails if %s', (name) => {
  expect(isCaughtByTheGame(MUTANTS[name])).toBe(true);
});
