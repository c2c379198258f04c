import { expect, it } from 'vitest';
import { statusOf } from '../../src/choreography/views.js';
import { World } from '../../src/simulation/world.js';
import { compiled, RELAY } from '../support/schemas.js';

const version = (factor: number) =>
  compiled(`
    name: scale
    roles: [a, b]
    data: { n: {} }
    output: [n]
    start: wait
    tasks:
      wait: { role: b, after: PT1M, set: { n: ${factor} } }
  `);

function start(world: World, schema = 'scale', org = 'a') {
  const id =
    world.call(org, { kind: 'start', schema, input: schema === 'relay' ? { n: 1 } : {} })?.id ?? '';
  return () => {
    world.sleep(Infinity);
    const data = world.peer(org).inspect(id);
    return data && statusOf(data).output;
  };
}

it('keeps a running case on its version, and uses a new one only once all have accepted it', () => {
  const world = new World({ orgs: ['a', 'b'] });
  world.deploy(version(1));
  world.peer('b').crash();
  world.deploy(version(2));
  const early = start(world);
  world.peer('b').restart();
  world.settle();
  const late = start(world);
  world.deploy(version(1));
  expect([early(), late(), start(world)()]).toEqual([{ n: 1 }, { n: 2 }, { n: 1 }]);
});

it('lets one organization publish, another start, and one hold several roles', () => {
  const add =
    (from: string, to: string) =>
    ({ input }: { input: Record<string, unknown> }) => ({
      output: { [to]: Number(input[from]) + 1 },
    });
  const handlers = { first: add('n', 'x'), second: add('x', 'y'), third: add('y', 'z') };
  const world = new World({ orgs: ['author', 'shop', 'depot'], handlers });
  world.deploy(compiled(RELAY), { a: 'shop', b: 'depot', c: 'depot' });
  expect(start(world, 'relay', 'shop')()).toEqual({ z: 4 });
  expect(() => start(world, 'relay', 'depot')).toThrow('Only shop starts cases');
  expect(() => start(world, 'relay', 'author')).toThrow('Only shop starts cases');
});

it('asks which schema is meant when two publishers use one name', () => {
  const world = new World({ orgs: ['a', 'b'] });
  world.deploy(version(1));
  world.call('b', { kind: 'publish', compiled: version(2), bind: new Map() });
  world.settle();
  expect(() => start(world)).toThrow('could be a/scale or b/scale');
  expect(start(world, 'b/scale')()).toEqual({ n: 2 });
});

it('refuses a role that no partner holds, or that the schema lacks', () => {
  const world = new World({ orgs: ['a', 'b'] });
  expect(() => world.deploy(compiled(RELAY))).toThrow('"c" goes to c, which is not a partner');
  expect(() => world.deploy(version(1), { carrier: 'b' })).toThrow('no role "carrier"');
});
