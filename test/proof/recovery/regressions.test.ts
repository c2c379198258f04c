/** Each of these is the shortest form of a run in which an invariant once failed. */
import { expect, test } from 'vitest';
import { waitsOf } from '../../../src/choreography/operations/waits.js';
import { World } from '../../../src/simulation/world.js';
import { compiled } from '../../support/schemas.js';
import { schemaOf, simulate } from '../../support/simulated.js';
import { leftovers } from '../driver/leftovers.js';

const start = (body, options?) => simulate(schemaOf(body), {}, options);

test('a suspended case that has only tokens says that it is suspended', () => {
  const { world, stage, act, change } = start(`
      start: one
      tasks:
        one: { role: b }`);
  act('a', { kind: 'suspend' });
  change({ kind: 'rollback', to: 'one', apply: true });
  const waits = world.peers.flatMap((peer) => waitsOf(peer.inspect(stage.caseId)));
  expect(waits.map(({ kind }) => kind)).toEqual(['suspended']);
});

test('claimed work that is moved along an error flow is undone with its case', () => {
  const { claim, act, offered } = start(`
      start: book
      tasks:
        book: { role: b, undo: release, errors: { FULL: apologize } }
        apologize: { role: a }
        release: { role: b }`);
  claim('book');
  act('b', { kind: 'move', task: 'book', to: 'apologize' });
  act('a', { kind: 'cancel' });
  expect(offered()).toEqual(['release']);
});

test('a migration keeps the instances of a task that has yet to win its token', () => {
  const version = (role) => `
      start: choice
      places: { choice: { next: [pack, drop] } }
      tasks:
        pack: { role: b, each: { in: '[1, 2]', as: box } }
        drop: { role: a, next: note }
        note: { role: ${role} }`;
  const { world, change, offered } = start(version('c'));
  world.deploy(compiled(schemaOf(version('b'))));
  expect(change({ kind: 'migrate', apply: true }).applied).toBe(true);
  expect(offered()).toEqual(['drop', 'pack', 'pack']);
});

test('a final task that is skipped bars neither a rollback nor an undo', () => {
  const { perform, claim, act, change, offered } = start(`
      start: book
      tasks:
        book: { role: b, undo: release, next: issue }
        issue: { role: c, final: true, next: file }
        file: { role: a }
        release: { role: b }`);
  perform('book');
  claim('issue');
  act('c', { kind: 'skip', task: 'issue' });
  expect(change({ kind: 'rollback', to: 'book' }).findings.map(({ kind }) => kind)).not.toContain(
    'objection',
  );
  act('a', { kind: 'cancel' });
  expect(offered()).toEqual(['release']);
});

test('a rollback names and records work that ended on an error flow', () => {
  const { claim, act, change, history } = start(`
      start: book
      tasks:
        book: { role: b, undo: release, errors: { FULL: apologize } }
        apologize: { role: a }
        release: { role: b }`);
  claim('book');
  act('b', { kind: 'move', task: 'book', to: 'apologize' });
  expect(change({ kind: 'rollback', to: 'book' }).findings).toContainEqual({
    kind: 'undo',
    org: 'b',
    subject: 'book',
  });
  act('a', { kind: 'rollback', to: 'book', apply: true });
  expect(history('b').map(({ event }) => event)).toContain('rolled-back');
});

test('work in a subnet that ended in an error is undone after the work that followed', () => {
  const { perform, act, offered } = start(`
      start: trip
      tasks:
        trip: { role: a, net: bookings, errors: { FULL: refund } }
        refund: { role: a, undo: recharge, next: file }
        file: { role: a }
        recharge: { role: a }
      nets:
        bookings:
          start: hotel
          tasks:
            hotel: { role: b, undo: release, next: flight }
            flight: { role: c }
            release: { role: b }`);
  perform('hotel');
  perform('flight', undefined, { error: { code: 'FULL' } });
  perform('refund');
  act('a', { kind: 'cancel' });
  expect(offered()).toEqual(['recharge']);
});

test('a dry run does not hand a resource to another case', () => {
  const { world, change, offer } = start(
    `
      start: load
      tasks:
        load: { role: b }`,
    { resources: { dock: 1 }, policy: () => ({ needs: ['dock'] }) },
  );
  const { id } = offer('load');
  world.call('a', { kind: 'start', schema: 'case', input: {} });
  world.settle();
  change({ kind: 'rollback', to: 'load' });
  expect(
    world
      .peer('b')
      .offers()
      .map((item) => item.id),
  ).toEqual([id]);
});

test('a task in a subnet can undo although a final task is at a role outside it', () => {
  const { perform, offered } = start(`
      start: trip
      tasks:
        trip: { role: a, net: bookings, next: issue }
        issue: { role: c, final: true }
      nets:
        bookings:
          start: hotel
          tasks:
            hotel: { role: b, undo: release, next: rebook }
            rebook: { role: b, undoes: [hotel] }
            release: { role: b }`);
  perform('hotel');
  expect(offered()).toEqual(['release']);
});

test('instances that are opened as their offer is withdrawn do not outlive it', () => {
  const { world, claim, change, offered } = start(`
      start: open
      places: { choice: { next: [pack, drop] } }
      tasks:
        open: { role: b, next: choice }
        pack: { role: a, each: { in: '[1, 2]', as: box } }
        drop: { role: a }`);
  const item = claim('open');
  // The offer is made while the rollback has the case paused, and is prepared only afterwards.
  world
    .peer('b')
    .submit({ kind: 'complete', id: item.id, completion: { id: item.id }, byHandler: false });
  change({ kind: 'rollback', to: 'open', apply: true, force: true });
  expect(offered()).toEqual(['open']);
});

test('an error that only another caller of the subnet takes waits for nothing but its incident', () => {
  const { world, stage, perform } = start(`
      start: first
      tasks:
        first: { role: a, net: inner, next: second }
        second: { role: a, net: inner, errors: { FULL: apologize } }
        apologize: { role: a }
      nets:
        inner: { start: book, tasks: { book: { role: b } } }`);
  perform('book', undefined, { error: { code: 'FULL' } });
  const waits = ['a', 'b'].flatMap((org) => waitsOf(world.peer(org).inspect(stage.caseId)));
  expect(waits.map(({ kind }) => kind)).toEqual(['incident']);
});

test('an offer survives a migration that gives it another manager in the same organization', () => {
  const version = (manager) =>
    compiled(
      schemaOf(`
      start: choice
      places: { choice: { next: [pack, drop] } }
      tasks:
        pack: { role: a, manager: ${manager} }
        drop: { role: a }`),
    );
  const world = new World({ orgs: ['a', 'b'] });
  world.deploy(version('b'), { c: 'b' });
  const { id } = world.call('a', { kind: 'start', schema: 'case', input: {} });
  world.deploy(version('c'), { c: 'b' });
  world.call('a', { kind: 'migrate', id, apply: true });
  world.sleep(1000);
  expect(world.peer('a').inspect(id).plan.version).toBe(version('c').version);
  expect(world.peer('a').offers()).toHaveLength(2);
});

test('a cancellation does not spoil a completion that only waits for an undo', () => {
  const { world, stage, perform, claim, act } = start(`
      cancel: { by: [c], until: ship }
      start: open
      tasks:
        open: { role: c, next: book }
        book: { role: b, undo: release, next: ship, deadline: { after: PT1S, next: drop } }
        ship: { role: c, manager: c }
        drop: { role: a }
        release: { role: b }`);
  perform('open');
  const book = claim('book');
  world.sleep(1000);
  perform('drop');
  act('c', { kind: 'cancel' });
  stage.complete(book, { id: book.id });
  perform('release');
  expect(stage.look()).toMatchObject({ status: 'completed', output: {} });
  expect(leftovers(world.peer('a'), stage.caseId, true)).toEqual([]);
});
