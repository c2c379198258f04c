import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { ALL_FAULTS } from '../../src/simulation/faults.js';
import { type FreeRun, type FreeRunOptions, runFreely } from '../../src/simulation/free-run.js';
import { tutti } from '../support/daemons.js';
import { compiled, RELAY, scenarioFiles } from '../support/schemas.js';

function run(schema: string | object, options: Partial<FreeRunOptions> = {}): FreeRun {
  return runFreely(compiled(schema), { seed: 1, maxSteps: 200, ...options });
}

function runs(schema: string | object, count: number): FreeRun[] {
  const ready = compiled(schema);
  return Array.from({ length: count }, (_, seed) => runFreely(ready, { seed, maxSteps: 200 }));
}

function tasksDone(all: FreeRun[]): string[] {
  const events = all.flatMap((each) => each.events).filter(({ event }) => event === 'completed');
  return [...new Set(events.map(({ task }) => String(task)))].sort();
}

function schemaWith(tasks: object, rest: object = {}): object {
  const start = Object.keys(tasks)[0];
  return { name: 'test', roles: ['a', 'b'], data: { x: {}, y: {} }, start, tasks, ...rest };
}

it.each(scenarioFiles)('brings $file to an end, with and without faults', ({ schema }) => {
  for (const { ending, incidents } of [...runs(schema, 3), run(schema, { faults: ALL_FAULTS })]) {
    expect(incidents).toEqual([]);
    expect(['completed', 'cancelled']).toContain(ending);
  }
});

it.each(['order', 'travel'])('brings the %s example to an end', (name) => {
  const schema = readFileSync(`examples/${name}/${name}.yaml`, 'utf8');
  for (const { incidents } of runs(schema, 10)) expect(incidents).toEqual([]);
});

describe('made-up data', () => {
  it.each([
    ['x', {}],
    ['x > 25000', {}],
    ['x < -0.5', { type: 'number' }],
    ['x == "rush"', {}],
    ['x == "c"', { enum: [...'abcdefghijklmnopqrstuvwxyz'] }],
    ['x in ["NL", "BE"]', {}],
    ['"gift" in x', { type: 'array' }],
    ['size(x) >= 6', {}],
    ['x == null', {}],
    ['has(x.note)', { type: 'object' }],
    ['x.buyer.country.startsWith("N")', {}],
    ['x.lines.exists(line, line.count * 2 > 900)', {}],
    ['x[0]["kind"] != "box"', {}],
    ['timestamp(x) < timestamp("2030-01-01T00:00:00Z")', {}],
  ])('takes both ways at %s', (when, type) => {
    const ask = { role: 'a', writes: ['x'], split: 'xor', next: [{ to: 'yes', when }, 'no'] };
    const schema = schemaWith(
      { ask, yes: { role: 'a' }, no: { role: 'a' } },
      { data: { x: type } },
    );
    const all = runs(schema, 16);
    expect(all.flatMap(({ incidents }) => incidents)).toEqual([]);
    expect(tasksDone(all)).toEqual(['ask', 'no', 'yes']);
  });

  it('suits the items of a list, and a guard that sees it only through `set`', () => {
    const next = [
      { to: 'heavy', when: 'y == "A"' },
      { to: 'light', when: 'y == "B"' },
    ];
    const sort = { role: 'b', reads: ['box'], set: { y: 'box.class' }, split: 'xor', next };
    const nets = {
      one: { start: 'sort', tasks: { sort, heavy: { role: 'a' }, light: { role: 'a' } } },
    };
    const boxes = { role: 'a', reads: ['x'], each: { in: 'x.boxes', as: 'box' }, net: 'one' };
    const all = runs(schemaWith({ boxes }, { input: ['x'], nets }), 6);
    expect(all.flatMap(({ incidents }) => incidents)).toEqual([]);
    expect(tasksDone(all)).toEqual(['boxes', 'heavy', 'light', 'sort']);
  });
});

it('tells who did what with which data, in order', () => {
  const { events, output } = run(RELAY, { input: { n: 7 } });
  expect(
    events.map(({ org, event, task, party }) => [org, event, task ?? party].join(' ')),
  ).toEqual([
    'a started ',
    'a handed-off b',
    'b completed first',
    'b handed-off first',
    'c completed second',
    'c handed-off second',
    'a completed third',
  ]);
  expect(events[2]?.input).toEqual({ n: 7 });
  expect(events[4]?.input).toEqual(events[2]?.data);
  expect(output).toEqual(events[6]?.data);
});

it("tells of a completion before the hand-off that a partner's manager makes for it", () => {
  const schema = schemaWith({
    first: { role: 'b', manager: 'a', next: 'second' },
    second: { role: 'b' },
  });
  const told = run(schema).events.filter(({ task }) => task === 'first');
  expect(told.map(({ event }) => event)).toEqual(['completed', 'handed-off']);
});

it('repeats a run from its seed', () => {
  const options = { seed: 5, faults: ALL_FAULTS };
  expect(run(RELAY, options)).toEqual(run(RELAY, options));
  expect(run(RELAY, options).output).not.toEqual(run(RELAY, { ...options, seed: 6 }).output);
});

it('sometimes lets a timer beat the work on offer', () => {
  const tasks = { pay: { role: 'b' }, expire: { role: 'a', after: 'P2D' } };
  const schema = schemaWith(tasks, {
    start: 'open',
    places: { open: { next: ['pay', 'expire'] } },
  });
  expect(tasksDone(runs(schema, 12))).toEqual(['expire', 'pay']);
});

it('ends at the step limit, or in the incident of a case that is stuck', () => {
  const ask = { role: 'a', writes: ['x'], split: 'xor' };
  const endless = schemaWith({
    ask: { ...ask, next: [{ to: 'ask', when: 'true' }, 'end'] },
    end: { role: 'a' },
  });
  expect(run(endless, { maxSteps: 9 })).toMatchObject({ ending: 'step-limit', steps: 9 });

  const stuck = schemaWith({
    ask: { ...ask, next: [{ to: 'left', when: 'x' }, 'right'] },
    left: { role: 'a', next: 'meet' },
    right: { role: 'b', next: 'meet' },
    meet: { role: 'b', join: 'and' },
  });
  expect(run(stuck)).toMatchObject({ ending: 'incident', incidents: [expect.anything()] });
});

it('is offered as a command, which prints the run and its seed', async () => {
  const options = ['examples/order/order.yaml', '--seed', '3', '--input', '{"budget":0}'];
  const { code, stdout } = await tutti('simulate', ...options);
  expect(code).toBe(0);
  expect(stdout).toMatch(/seller +does quote.*declined the quote.*--seed 3/s);
});
