import { expect, test } from 'vitest';
import { sabotaged, where } from '../sabotage.js';
import { readSpecimen } from '../written-specimen.js';
import { recoveryTrialsOf } from './prove.js';

const SEEDS = 30;
const specimen = readSpecimen('recovery/trip.yaml');
const change = (name, changes) => where((it) => it.name === name, changes);

/** Each with the complaint that must catch it. */
const MUTANTS = {
  'a value is not sent to its readers': [
    change('hotel', (it) => (it.manager ? { writes: [{ ...it.writes[0], readers: [] }] } : {})),
    /Liveness: no frame is coming/,
  ],
  'a join waits for a flow that does not exist': [
    change('pay', (it) => (it.inputs ? { inputs: [...it.inputs, it.inputs[0]] } : {})),
    /Liveness: a sound net is stuck/,
  ],
  'work forgets its undo': [change('hotel', () => ({ undo: null })), /Undo: hotel \S+ has 0/],
  'a task forgets what it undoes': [
    change('rebook', () => ({ undoes: null })),
    /Undo: flight \S+ has 0 undos, as work named/,
  ],
  'a final task protects nothing': [
    change('issue', () => ({ final: false })),
    /has 1 undos, as work before a final task/,
  ],
};

function isCaught(sabotage, wanted) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    for (const { judgement } of recoveryTrialsOf([sabotaged(specimen, sabotage)], seed))
      if (judgement.verdict === 'forbidden' && wanted.test(judgement.reason)) return true;
  }
  return false;
}

test.each(Object.keys(MUTANTS))('the invariants fail if %s', (name) => {
  expect(isCaught(...MUTANTS[name])).toBe(true);
});
