import { describe, expect, test } from 'vitest';
import { Lookahead } from '../../../src/schema/analysis/lookahead.js';
import { planOrJoins } from '../../../src/schema/analysis/or-joins.js';
import { at, placeLabel, type Transition } from '../../../src/schema/graph.js';
import type { TaskSource } from '../../../src/schema/normalize.js';
import { chain, graphOf, guarded, looped, type Tasks } from './schemas.js';

/** The plans, with names for ids. */
function plansOf(tasks: Tasks, places = {}): Record<string, unknown> {
  const graph = graphOf({ tasks, places });
  const nameOf = (id: number): string => at(graph.tasks, id).task.name;
  const plans = [...planOrJoins(graph)].map(([join, plan]) => [
    nameOf(join),
    plan.kind === 'matched'
      ? nameOf(plan.split)
      : { tasks: plan.tasks.map(nameOf), places: plan.places.map((id) => placeLabel(graph, id)) },
  ]);
  return Object.fromEntries(plans) as Record<string, unknown>;
}

describe('planOrJoins', () => {
  const block: Tasks = {
    pick: { split: 'or', next: guarded('a', 'b') },
    a: { next: 'meet' },
    b: { next: 'meet' },
    meet: { join: 'or' },
  };
  const watchesBranches = { meet: { tasks: expect.arrayContaining(['a', 'b']) as unknown } };

  test('matches nested blocks, also in a loop', () => {
    const tasks = looped({
      outer: { split: 'or', next: guarded('pick', 'beside') },
      ...block,
      meet: { join: 'or', next: 'all' },
      beside: { next: 'all' },
      all: { join: 'or', next: 'repeat' },
    });
    expect(plansOf(tasks)).toEqual({ meet: 'pick', all: 'outer' });
  });

  test.each<[string, Tasks]>([
    [
      'a branch can leave',
      { ...block, a: { split: 'xor', next: guarded('meet', 'out') }, out: {} },
    ],
    [
      'a branch can be cancelled',
      { top: { next: ['pick', 'stop'] }, ...block, stop: { cancels: ['a'] } },
    ],
    [
      'the block can be entered twice at once',
      { top: { next: ['pick', 'late'] }, late: { next: 'pick' }, ...block },
    ],
  ])('watches if %s', (_, tasks) => {
    expect(plansOf(tasks)).toMatchObject(watchesBranches);
  });

  const late = (next: string[], keep = false): TaskSource['deadline'] => ({
    after: 'PT1H',
    next,
    keep,
  });
  const or = block.pick as TaskSource;

  test.each<[string, string, Tasks]>([
    [
      'matches',
      'an error stays in its branch',
      { a: { next: 'meet', errors: { E: 'mend' } }, mend: { next: 'meet' } },
    ],
    ['matches', 'a deadline skips to the join', { a: { next: 'meet', deadline: late(['meet']) } }],
    ['matches', 'the split leaves by an error', { pick: { ...or, errors: { E: 'out' } }, out: {} }],
    [
      'matches',
      'the join has a reminder',
      { meet: { join: 'or', deadline: late(['out'], true) }, out: {} },
    ],
    ['watches', 'an error leaves', { a: { next: 'meet', errors: { E: 'out' } }, out: {} }],
    ['watches', 'an error leads nowhere', { a: { next: 'meet', errors: { E: [] } } }],
    ['watches', 'only an error leads on', { a: { errors: { E: 'meet' } } }],
    [
      'watches',
      'a deadline forks',
      { a: { next: 'meet', deadline: late(['c', 'meet']) }, c: { next: 'meet' } },
    ],
    ['watches', 'a reminder adds a token', { a: { next: 'meet', deadline: late(['meet'], true) } }],
    ['watches', 'the split enters by an error', { pick: { ...or, errors: { E: 'a' } } }],
    [
      'watches',
      'a reminder enters again',
      { meet: { join: 'or', deadline: late(['pick'], true) } },
    ],
  ])('%s if %s', (plan, _, changes) => {
    expect(plansOf({ ...block, ...changes })).toMatchObject(
      plan === 'matches' ? { meet: 'pick' } : watchesBranches,
    );
  });

  test('watches an N-of-M join that can still fire after its reminder', () => {
    const tasks: Tasks = {
      fork: { next: ['a', 'b'] },
      a: { next: 'first' },
      b: { next: 'first' },
      first: { join: 1, deadline: late(['nudge'], true), next: 'meet' },
      nudge: { next: 'meet' },
      meet: { join: 'or' },
    };
    expect(plansOf(tasks)).toMatchObject({
      meet: { places: expect.arrayContaining(['a → first', 'b → first']) as unknown },
    });
  });

  test('watches nothing before the fork or after the join, even in a loop', () => {
    const tasks = looped({
      ...chain('before', 20, 'fork'),
      fork: { next: ['pack', 'inspect'] },
      pack: { next: ['box', 'label'] },
      box: { next: 'packed' },
      label: { next: 'packed' },
      packed: { join: 'and', next: 'ship' },
      inspect: { split: 'xor', next: guarded('ship', 'rejected') },
      ship: { join: 'or', next: 'after0' },
      ...chain('after', 20, 'repeat'),
    });
    expect(plansOf(tasks, { rejected: {} })).toEqual({
      ship: {
        tasks: ['box', 'inspect', 'label', 'pack', 'packed'],
        places: [
          'box → packed',
          'fork → inspect',
          'fork → pack',
          'inspect → ship',
          'label → packed',
          'pack → box',
          'pack → label',
          'packed → ship',
        ],
      },
    });
  });

  test('does not watch a branch that can come round only after the join', () => {
    const tasks = looped({
      fork: { next: ['a', 'b', 'aside'] },
      a: { next: 'meet' },
      b: { next: 'meet' },
      meet: { join: 'or', next: 'all' },
      aside: { next: 'all' },
      all: { join: 'and', next: 'repeat' },
    });
    expect(plansOf(tasks)).toMatchObject({ meet: { tasks: ['a', 'b'] } });
  });
});

describe('Lookahead', () => {
  const step = (
    id: number,
    inputs: number[],
    to: number[],
    keys: Partial<Transition> = {},
  ): Transition => ({
    id,
    inputs,
    outputs: to.map((place) => ({ place, guarded: false })),
    join: 'xor',
    split: 'and',
    detours: [],
    clears: [],
    withdraws: [],
    forgives: [],
    ...keys,
  });
  const join = step(900, [70, 71], [5000], { join: 'or' });
  const fires = (
    others: Transition[],
    places: number[],
    debts: { task: number; place: number }[] = [],
  ): boolean =>
    new Lookahead([join, ...others], join.id).isEnabled({
      tokens: new Map(places.map((place) => [place, 1])),
      busy: new Map(),
      debts,
    });

  test('needs a token, and waits for one that can still come', () => {
    const feeder = step(33, [8], [71]);
    expect(
      [[], [70], [70, 8], [71, 8], [70, 5000]].map((places) => fires([feeder], places)),
    ).toEqual([false, true, false, true, true]);
  });

  test('does not wait for a token that lacks a partner or a milestone', () => {
    for (const feeder of [
      step(33, [8, 9], [71], { join: 'and' }),
      step(33, [8], [71], { milestone: 9 }),
    ]) {
      expect(fires([feeder], [70, 8])).toBe(true);
      expect(fires([feeder], [70, 8, 9])).toBe(false);
    }
  });

  test.each([
    ['error', true],
    ['deadline', false],
    ['reminder', false],
  ] as const)("counts on a task's %s", (kind, needsStart) => {
    const feeder = step(33, [8], [], { milestone: 9, detours: [{ kind, places: [71] }] });
    expect(fires([feeder], [70, 8, 9])).toBe(false);
    expect(fires([feeder], [70, 8])).toBe(needsStart);
  });

  test('waits for a reminder together with the work that goes on', () => {
    const both = step(34, [10, 11], [71], { join: 'and' });
    const feeder = (kind: 'deadline' | 'reminder'): Transition =>
      step(33, [8], [10], { detours: [{ kind, places: [11] }] });
    expect(fires([feeder('reminder'), both], [70, 8])).toBe(false);
    expect(fires([feeder('deadline'), both], [70, 8])).toBe(true);
  });

  test('does not wait for a token that will be swallowed', () => {
    const others = [step(33, [8, 9], [71], { join: 1 }), step(34, [7], [8])];
    expect(fires(others, [70, 7])).toBe(false);
    expect(fires(others, [70, 7], [{ task: 33, place: 8 }])).toBe(true);
  });

  test('waits if it cannot tell within its limit', () => {
    // Each of these marks one input and empties the other, so both are never marked.
    const seesaw = [step(34, [9], [71], { clears: [70] }), step(35, [9], [70], { clears: [71] })];
    const endlessSupply = step(33, [8], [8, 9]);
    expect(fires(seesaw, [70, 9])).toBe(true);
    expect(fires([...seesaw, endlessSupply], [70, 8])).toBe(false);
  });
});
