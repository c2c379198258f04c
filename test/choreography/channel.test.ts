import { describe, expect, it } from 'vitest';
import { messageIn } from '../../src/choreography/messages.js';
import { Disk } from '../../src/simulation/disk.js';
import { ALL_FAULTS } from '../../src/simulation/faults.js';
import { World } from '../../src/simulation/world.js';
import { compiled, RELAY } from '../support/schemas.js';
import { framesSent, simulate } from '../support/simulated.js';

const handlers = {
  first: () => ({ output: { x: 1 } }),
  second: () => ({ output: { y: 2 } }),
  third: () => ({ output: { z: 3 } }),
};

function relayWorld(options = {}) {
  const warnings: string[] = [];
  const world = new World({
    orgs: ['a', 'b', 'c'],
    handlers,
    observe: (notice, org) =>
      notice.kind === 'warning' && warnings.push(`${org}: ${notice.message}`),
    ...options,
  });
  world.deploy(compiled(RELAY));
  const start = () => world.call('a', { kind: 'start', schema: 'relay', input: { n: 0 } });
  const completed = () =>
    [...world.peer('a').disk.cases.values()].filter(({ status }) => status === 'completed').length;
  return { world, warnings, start, completed };
}

function backUp(disk: Disk) {
  const copy = new Disk();
  const { lanes, deployments } = disk.restore();
  const batches = [...disk.outbox.values()].flat();
  const nothing = {
    entries: [],
    cases: [],
    agenda: [],
    offAgenda: [],
    shelved: [],
    unshelved: [],
    presences: [],
  };
  copy.commit({ at: 0, lanes, deployments, batches, ...nothing });
  return copy;
}

describe('the channel', () => {
  it('makes a repeated frame no second token, and comes to rest', () => {
    const faults = { ...ALL_FAULTS, duplication: 0.7, crash: 0 };
    const { world, offered, perform } = simulate(RELAY, { n: 1 }, { faults });
    expect(offered()).toEqual(['first']);
    perform('first', { x: 1 });
    expect(offered()).toEqual(['second']);
    expect(world.peers.map(({ dueAt }) => dueAt)).toEqual([Infinity, Infinity, Infinity]);
  });

  it('lets a new case pass the backlog of a partner that has come back', () => {
    const { world, start } = relayWorld();
    const a = world.peer('a');
    world.peer('b').crash();
    a.deliver({ kind: 'connection', org: 'b' });
    world.settle();
    for (let count = 0; count < 1500; count++)
      a.submit({ kind: 'start', schema: 'relay', input: { n: 0 } });
    world.settle();

    world.peer('b').restart();
    world.call('a', { kind: 'connection', org: 'b' });
    const isLinked = () => a.live?.partnerViews().some(({ org, linked }) => org === 'b' && linked);
    while (!isLinked()) expect(world.tick()).toBe(true);
    const id = start()?.id ?? '';
    const running = () => [...a.disk.cases.values()].filter(({ status }) => status === 'running');
    while (a.disk.cases.get(id)?.status === 'running') expect(world.tick()).toBe(true);
    expect(running().length).toBeGreaterThan(500);
    world.settle();
    expect(running()).toEqual([]);
  });

  it('catches up a partner whose backlog is far beyond the send window', () => {
    const { world, start, completed } = relayWorld();
    world.peer('b').crash();
    for (let count = 0; count < 5000; count++) start();
    expect(world.peer('a').live?.partnerViews()).toContainEqual(
      expect.objectContaining({ org: 'b', backlog: 5000 }),
    );
    world.peer('b').restart();
    world.settle();
    expect(completed()).toBe(5000);
    expect(
      world
        .peer('a')
        .live?.partnerViews()
        .map(({ backlog }) => backlog),
    ).toEqual([0, 0]);
  });

  it('delivers work that arrived while the link was down, with no restart', () => {
    const { world, start, completed } = relayWorld();
    world.cut('b', 'c');
    start();
    world.settle();
    expect(completed()).toBe(0);
    world.cut('b', 'c', 0);
    world.settle();
    expect(completed()).toBe(1);
  });

  it('sends again what a partner restored from a backup had already acknowledged', () => {
    const { world, start } = relayWorld({ handlers: {} });
    const backup = backUp(world.peer('b').disk);
    start();
    world.settle();
    const offers = world.peer('b').offers();
    world.peer('b').disk = backup;
    world.peer('b').restart();
    world.settle();
    expect(offers).toHaveLength(1);
    expect(world.peer('b').offers()).toEqual(offers);
  });

  it('holds the link of a restored daemon that would reuse frame numbers', () => {
    const { world, warnings, start } = relayWorld();
    const backup = backUp(world.peer('a').disk);
    for (let count = 0; count < 20; count++) start();
    world.settle();
    world.peer('a').disk = backup;
    world.peer('a').restart();
    for (let count = 0; count < 100; count++) start();
    world.settle();
    expect(warnings).toContainEqual(
      expect.stringMatching(/^a: The channel to b is held.*restored from a backup/),
    );
    expect(world.peer('b').disk.cases.size).toBe(20);
  });
});

describe('what a case costs', () => {
  const kinds = (world: World) =>
    framesSent(world)
      .map(({ from, to, frame }) => `${from}→${to} ${messageIn(frame)?.kind ?? 'values'}`)
      .sort();

  it('is one frame for each hand-off of a sequence, with its data, and one to say that it has ended', () => {
    const { world } = simulate(RELAY, { n: 1 }, { handlers });
    world.settle();
    expect(kinds(world)).toEqual(['a→b end', 'a→b token', 'a→c end', 'b→c token', 'c→a token']);
  });

  it('is no more for a matched OR-split and join', () => {
    const { world, perform } = simulate(`
      name: matched
      roles: [a, b, c]
      start: pick
      tasks:
        pick: { role: a, split: or, next: [{ to: left, when: true }, { to: right, when: false }] }
        left: { role: b, next: meet }
        right: { role: b, next: meet }
        meet: { role: c, join: or }
    `);
    for (const task of ['pick', 'left', 'meet']) perform(task);
    expect(kinds(world)).toEqual(['a→b end', 'a→b token', 'a→c end', 'b→c token', 'c→a spent']);
  });

  it('includes no claim or grant for tasks that a case cancellation may stop', () => {
    const { world, perform, stage } = simulate(`
      name: abortable
      roles: [a, b, c]
      start: fork
      tasks:
        fork: { role: a, next: [build, abort] }
        build: { role: b, next: ship }
        ship: { role: b }
        abort: { role: c, cancels: case }
    `);
    for (const task of ['fork', 'build', 'abort']) perform(task);
    expect(stage.look().status).toBe('cancelled');
    expect(kinds(world)).toEqual([
      ...['a→b end', 'a→b token', 'a→c accept', 'a→c end', 'a→c token'],
      ...['b→a stopped', 'c→a stop', 'c→a stopped', 'c→b stop'],
    ]);
  });
});
