import { expect, it } from 'vitest';
import type { ClaimedItem } from '../../src/api/types.js';
import { statusOf } from '../../src/choreography/views.js';
import { ALL_FAULTS } from '../../src/simulation/faults.js';
import { World } from '../../src/simulation/world.js';
import { compiled } from '../support/schemas.js';

const schema = compiled(`
name: fan
roles: [a, b, c]
data: { n: {}, x: {}, y: {}, z: {}, sum: {} }
input: [n]
output: [sum]
start: fork
tasks:
  fork: { role: b, reads: [n], writes: [x], next: [left, right] }
  left: { role: b, reads: [x], writes: [y], next: meet }
  right: { role: c, reads: [x], writes: [z], next: meet }
  meet: { role: a, join: and, reads: [y, z], writes: [sum] }
`);

/** Runs cases with handlers whose outputs differ on every attempt, as real ones may. */
function run(seed: number) {
  const deliveries: ClaimedItem[] = [];
  const confirmed = new Set<string>();
  const redone: string[] = [];
  const handler = (field: string) => (item: ClaimedItem) => {
    deliveries.push(item);
    if (confirmed.has(item.id)) redone.push(item.id);
    return { output: { [field]: { from: item.input, draw: deliveries.length } } };
  };
  const world = new World({
    orgs: ['a', 'b', 'c'],
    seed,
    faults: { ...ALL_FAULTS, crash: 0.05 },
    handlers: { fork: handler('x'), left: handler('y'), right: handler('z'), meet: handler('sum') },
    observe: (notice) => notice.kind === 'accepted' && confirmed.add(notice.id),
  });
  world.deploy(schema);
  const ids = Array.from(
    { length: 15 },
    (_, n) => world.call('a', { kind: 'start', schema: 'fan', input: { n } })?.id,
  );
  world.settle();
  const ends = ids
    .map((id) => world.peer('a').inspect(id ?? ''))
    .map((data) => data && statusOf(data));
  return { world, deliveries, redone, ends };
}

it('finishes every case through crashes at any point of a turn', () => {
  let redeliveries = 0;
  for (let seed = 0; seed < 60; seed++) {
    const { world, deliveries, redone, ends } = run(seed);
    ends.forEach((end, n) => {
      const branch = { from: { x: { from: { n } } } };
      expect(end, `seed ${seed}`).toMatchObject({
        status: 'completed',
        output: { sum: { from: { y: branch, z: branch } } },
      });
    });
    expect(redone, 'confirmed work is never given out again').toEqual([]);

    const distinct = new Set(
      deliveries.map(({ id, task, input }) => JSON.stringify([id, task, input])),
    );
    expect(distinct.size, 'redelivered work keeps its id and input').toBe(4 * ends.length);
    redeliveries += deliveries.length - distinct.size;
    for (const { disk } of world.peers) expect([...disk.agenda.keys()]).toEqual([]);
  }
  expect(redeliveries).toBeGreaterThan(0);
});

it('repeats a run exactly from its seed', () => {
  const trace = (seed: number) => {
    const { world, deliveries } = run(seed);
    return { deliveries, time: world.time, journals: world.peers.map(({ disk }) => disk.journals) };
  };
  expect(trace(7)).toEqual(trace(7));
  expect(trace(7)).not.toEqual(trace(8));
});
