import { expect, test } from 'vitest';
import { describeTrial, trials } from './prove.js';
import { Tally } from './tally.js';

const RUNS = 1000;

/** If the generator or the driver stops reaching one of these, the proof says nothing about it. */
const CONSTRUCTS = [
  ...['split and', 'split xor', 'split or', 'routing step', 'set'],
  ...['join and', 'join xor', 'join or, with an empty input', 'join N, swallowing'],
  ...['deferred choice', 'after', 'while', 'mutex'],
  ...['cancels tokens', 'cancels work', 'cancels a composite task', 'cancels a debt'],
  ...['cancels net', 'cancels case', 'cancel by the initiator'],
  ...['each, empty', 'each, more', 'each, sequential', 'each, threshold', 'each, wait false'],
  ...['net, recursive', 'net, with each', 'manager', 'manager, of a net'],
  ...['a lost claim', 'a result that lost a race', 'a late result', 'a repeated completion'],
  ...['a claim after a lease ran out', 'a stuck case'],
];

test('every random run is one that the token game allows', () => {
  const tally = new Tally();
  for (const trial of trials(1)) {
    tally.add(trial);
    if (tally.runs === RUNS) break;
  }
  expect(tally.unproved.map(describeTrial)).toEqual([]);
  expect(CONSTRUCTS.filter((name) => !tally.exercised.has(name))).toEqual([]);
});
