import { expect, test } from 'vitest';
import { describeTrial } from '../prove.js';
import { Tally } from '../tally.js';
import { recoveryTrials } from './prove.js';

const RUNS = 200;

/** If the generator or the driver stops reaching one of these, the proof says nothing about it. */
const CONSTRUCTS = [
  ...['faulted', 'failed', 'overdue', 'released', 'queued', 'incident'],
  ...['suspend', 'resume', 'retry', 'skip', 'perform', 'move', 'correct', 'cancel'],
  ...['rolled_back', 'migrated', 'dry run', 'case completed', 'case cancelled', 'case failed'],
  ...[
    'work of an abandoned case',
    'claimed work that was withdrawn',
    'work named by undoes',
    'work that was rolled back',
    'work before a final task',
    'an order',
  ].map((reason) => `undo audit: ${reason}`),
];

test('every random run with errors, undo and operators holds the invariants', () => {
  const tally = new Tally();
  for (const trial of recoveryTrials(1)) {
    tally.add(trial);
    if (tally.runs === RUNS) break;
  }
  expect(tally.unproved.map(describeTrial)).toEqual([]);
  expect(CONSTRUCTS.filter((name) => !tally.exercised.has(name))).toEqual([]);
});

test('a rollback that overtakes the stopping of a subnet leaves no wait behind', () => {
  const [first, second, third] = recoveryTrials(974);
  for (const { judgement } of [first, second, third]) expect(judgement.verdict).toBe('allowed');
});
