import { describe, expect, it } from 'vitest';
import { ALL_FAULTS } from '../../src/simulation/faults.js';
import { play } from '../../src/simulation/scenario.js';
import { SimulatedStage } from '../../src/simulation/simulated-stage.js';
import { allScenarios, compiled, RELAY } from '../support/schemas.js';

describe.each(allScenarios)('$title', ({ schema, scenario }) => {
  const plan = compiled(schema);

  it('passes on a calm network', async () => {
    expect(await play(scenario, new SimulatedStage(plan))).toBeUndefined();
  });

  it('passes under faults', async () => {
    for (let seed = 0; seed < 10; seed++) {
      const stage = new SimulatedStage(plan, { seed, faults: ALL_FAULTS });
      expect(await play(scenario, stage), `seed ${seed}`).toBeUndefined();
    }
  });
});

describe('a scenario that does not hold', () => {
  const input = { n: 1 };
  it.each([
    [{ input: {} }, ['input'], '"n" is missing'],
    [{ input, offered: ['second'] }, ['offered'], 'to be ["second"], but found ["first"]'],
    [{ input, steps: [{ do: 'first', with: { n: 2 } }] }, ['steps', 0], 'found first with {"n":1}'],
    [{ input, steps: [{ do: 'first', output: { x: 'one' } }] }, ['steps', 0], '"x" must be number'],
    [
      { input, steps: [{ claim: 'first' }, { late: 'first', output: { x: 1 } }] },
      ['steps', 1],
      'it counted',
    ],
    [{ input }, ['status'], 'to be "completed", but found "running"'],
  ])('fails where it first differs: %j', async (scenario, path, message) => {
    const failure = await play({ name: '', ...scenario }, new SimulatedStage(compiled(RELAY)));
    expect(failure).toMatchObject({ path, message: expect.stringContaining(message) });
  });
});
