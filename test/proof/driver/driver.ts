/** Plays one case with actions at random moments, and writes down its history. */
import assert from 'node:assert/strict';
import { unqualify } from '../../../src/choreography/case/ids.js';
import { callerOf, isBrood, lineage, ROOT } from '../../../src/choreography/case/scope.js';
import type { Notice } from '../../../src/choreography/notices.js';
import type { Input } from '../../../src/choreography/turn.js';
import type { SchemaSource } from '../../../src/schema/normalize.js';
import type { Random } from '../../../src/simulation/random.js';
import type { Ticket } from '../../../src/simulation/simulated-peer.js';
import type { World } from '../../../src/simulation/world.js';

import type { Action, History, Observation } from '../history.js';
import { leftovers } from './leftovers.js';
import { MadeUpData } from './made-up-data.js';
import { type Assignment, type Desk, Workers } from './workers.js';

const HOUR_MS = 3_600_000;
const LEASES_MS = [300, 1500, 1000 * HOUR_MS];
const PAUSES_MS = [400, 1000, 1000, 2500];
/** A case that is still going after so many actions is in a loop, and gets cancelled. */
const MOST_ACTIONS = 200;
/** A stuck case is for the game to judge, and the driver cuts links for as long as it likes. */
const EXPECTED_WARNING = /^Incident: Nothing is left to do|has acknowledged nothing/;

export class Driver implements Desk {
  readonly history: History;
  readonly noted = new Set<string>();
  readonly #workers = new Workers(this);
  readonly #data: MadeUpData;
  readonly #random: Random;
  readonly #initiator: string;
  readonly #startedAt: number;
  #calls: { ticket: Ticket; action?: Action }[] = [];
  #caseId = '';
  #isRunning = true;
  #cutLink?: [string, string];

  constructor(
    private readonly world: World,
    private readonly source: SchemaSource,
  ) {
    this.#random = world.random;
    this.#data = new MadeUpData(source, world.random);
    this.#initiator = world.orgs[0];
    this.#startedAt = world.time.wall;
    this.history = { input: this.#data.input(), observations: [] };
  }

  /** Throws if the peers break a rule that can be checked without the game. */
  play(): void {
    const random = this.#random;

    const start = { kind: 'start', schema: this.source.name, input: this.history.input } as const;
    this.#caseId = this.world.call(this.#initiator, start)?.id ?? '';

    // Some cases are all races, and others have their offers compared after nearly every action.
    const restfulness = random.pick([0, 0.1, 0.3, 0.8]);
    const mostTicks = random.pick([2, 8, 25]);
    const cancelAt = random.chance(0.15) ? random.between(0, 25) : undefined;
    for (let count = 0; this.#isRunning; count++) {
      assert(count <= MOST_ACTIONS, 'the case goes on although it was cancelled');
      if (count === cancelAt || count === MOST_ACTIONS) this.#cancel();
      else this.#act();
      if (count === MOST_ACTIONS || random.chance(restfulness)) this.#rest();
      else for (let ticks = random.between(0, mostTicks); ticks > 0 && this.#tick();) ticks--;
    }
    for (const work of this.#workers.unreported) this.#report(work);
    this.#rest();
    const left = this.world.peers.flatMap((peer) =>
      leftovers(peer, this.#caseId, peer.org === this.#initiator),
    );
    assert.deepEqual(left, [], 'the case has left state behind');
  }

  hear(notice: Notice, org: string): void {
    switch (notice.kind) {
      case 'granted':
        return this.#workers.hearGrant(notice.item);
      case 'accepted':
      case 'withdrawn':
      case 'lost':
        return this.#workers.hear(notice.kind, notice.id);
      case 'ended': {
        const { status, output } = notice.status;
        const isHome = org === this.#initiator;
        assert(!isHome || status !== 'completed' || output, 'the initiator has no output');
        if (isHome) this.#isRunning = false;
        return this.record({ kind: 'ended', org, status, output });
      }
      case 'warning':
        return assert.match(notice.message, EXPECTED_WARNING, `${org} warns: ${notice.message}`);
    }
  }

  now(): number {
    return this.world.time.wall - this.#startedAt;
  }

  submit(org: string, input: Input, action?: Action): void {
    this.#calls.push({ ticket: this.world.peer(org).submit(input), action });
  }

  record(observation: Observation): void {
    this.history.observations.push(observation);
  }

  note(what: string): void {
    this.noted.add(what);
  }

  #act(): void {
    const random = this.#random;
    const choices = this.#choices();
    if (choices.length === 0) return this.#waitForWork();
    if (random.chance(0.15)) this.#cutAnotherLink();
    if (random.chance(0.12)) this.#passTime(random.pick(PAUSES_MS));
    const atOnce = random.chance(0.25)
      ? choices.filter(() => random.chance(Math.min(0.7, 3 / choices.length)))
      : [random.pick(choices)];
    for (const act of atOnce) act();
    const repeated = random.chance(0.1) && random.pick(this.#workers.granted);
    if (repeated) this.#report(repeated);
  }

  #choices(): (() => void)[] {
    const claims = this.world.peers.flatMap(({ org, disk }) =>
      disk
        .offers()
        .filter(({ id }) => this.#workers.mayClaim(id))
        .map(
          ({ id, task }) =>
            () =>
              this.#claim(org, id, task ?? ''),
        ),
    );
    return [...claims, ...this.#workers.unreported.map((work) => () => this.#report(work))];
  }

  /** Only a message or a timer can bring work. Where neither is left, the case is stuck. */
  #waitForWork(): void {
    const isOver = () => !this.#isRunning || this.#choices().length > 0;
    this.#mend();
    while (!isOver() && this.#tick());
    if (!isOver()) this.#rest();
    if (isOver()) return;
    if (this.world.peers.some(({ disk }) => disk.nextDue < Infinity)) {
      return this.#passTime(this.#random.pick(PAUSES_MS));
    }
    this.#passTime(HOUR_MS);
    this.#rest({ isLong: true });
    this.note('a stuck case');
    this.#cancel();
  }

  #report(work: Assignment): void {
    this.#workers.report(work, this.#data.result(work.task));
  }

  #claim(org: string, id: string, task: string): void {
    const work = this.world.peer(org).inspect(this.#caseId)?.state.work.get(unqualify(id).id);
    const runs = lineage(work?.scope ?? ROOT).filter((scope) => !isBrood(scope));
    const within = runs.map((scope) => ({
      caller: callerOf(scope)?.work ?? '',
      index: Number(scope.split('/').at(-1)),
    }));
    this.#workers.claim(org, id, { task, within }, this.#random.pick(LEASES_MS));
  }

  #cancel(): void {
    const action = { kind: 'cancel', succeeded: true } as const;
    this.record({ kind: 'submitted', action });
    this.submit(this.#initiator, { kind: 'cancel', id: this.#caseId }, action);
  }

  /** Work goes on meanwhile, so news can be late by many actions and not only by a few turns. */
  #cutAnotherLink(): void {
    this.#mend();
    const { orgs } = this.world;
    this.#cutLink = [this.#random.pick(orgs), this.#random.pick(orgs)];
    this.world.cut(...this.#cutLink);
  }

  #mend(): void {
    if (this.#cutLink) this.world.cut(...this.#cutLink, 0);
  }

  #passTime(ms: number): void {
    this.world.time.wall += ms;
    this.record({ kind: 'clock', now: this.now() });
  }

  #tick(): boolean {
    const hasMoved = this.world.tick();
    for (const { ticket, action } of this.#calls.filter(({ ticket }) => ticket.done)) {
      if (ticket.answer instanceof Error) throw ticket.answer;
      if (action) this.record({ kind: 'answered', action });
    }
    this.#calls = this.#calls.filter(({ ticket }) => !ticket.done);
    return hasMoved;
  }

  #rest({ isLong } = { isLong: false }): void {
    this.#mend();
    this.world.settle();
    this.#tick();
    const { peers } = this.world;
    const offers = this.#workers.newAmong(peers.flatMap((peer) => peer.offers()));
    this.record({
      kind: 'rest',
      offers: offers.map(({ task, input }) => ({ task, input })),
      held: this.#workers.held.map(({ id }) => id).sort(),
      isRunning: this.#isRunning,
      reportedStuck: peers.some(({ disk }) => !!disk.cases.get(this.#caseId)?.incidents),
      isLong,
    });
  }
}
