import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  divide,
  exceeds,
  isCredit,
  NOTHING,
  subtract,
  sum,
  WHOLE,
} from '../../src/choreography/case/credit.js';

it('comes back whole, and only with the last share, however it is split and joined', () => {
  const moves = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 40 }), fc.boolean()), {
    maxLength: 30,
  });
  fc.assert(
    fc.property(moves, (steps) => {
      const shares = [WHOLE];
      for (const [index, count, joins] of steps) {
        const taken = shares.splice(index % shares.length, joins ? count : 1);
        shares.push(...divide(sum(taken), joins ? 1 : count));
      }
      let outstanding = WHOLE;
      for (const share of shares) {
        expect(isCredit(share) && exceeds(share, NOTHING) && !exceeds(share, outstanding)).toBe(
          true,
        );
        outstanding = subtract(outstanding, share);
      }
      expect(outstanding).toBe(NOTHING);
    }),
    { seed: 1 },
  );
});

it('stays short in a loop that sheds a branch on every round', () => {
  let [kept, outstanding] = [WHOLE, WHOLE];
  for (let round = 0; round < 5000; round++) {
    const [first = '', shed = ''] = divide(kept, 2);
    [kept, outstanding] = [first, subtract(outstanding, shed)];
  }
  expect([kept, outstanding]).toEqual(['1/5000', '1/5000']);
});
