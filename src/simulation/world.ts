import assert from 'node:assert/strict';
import { Envelope } from '#proto';
import { TuttiError } from '../api/errors.js';
import type { Notice } from '../choreography/notices.js';
import type { Answer, Input, Time } from '../choreography/turn.js';
import type { Compiled } from '../partition/compile.js';
import { type Faults, NO_FAULTS } from './faults.js';
import { Random } from './random.js';
import { type Habitat, type SimulatedHandler, SimulatedPeer } from './simulated-peer.js';

const DAWN = Date.UTC(2030, 0, 1);
/** Peers go on greeting one that is kept down. This long without a commit counts as quiet. */
const QUIET_MS = 300_000;
const MAX_TURNS_TO_SETTLE = 5_000_000;

export interface WorldOptions extends Pick<Habitat, 'policy' | 'resources'> {
  orgs: string[];
  seed?: number;
  faults?: Faults;
  /** By task name. Other tasks stay on offer. */
  handlers?: Record<string, SimulatedHandler>;
  observe?: (notice: Notice, org: string) => void;
}

interface Flight {
  arrivesAt: number;
  from: string;
  to: string;
  bytes: Uint8Array;
}

/**
 * Several organizations on a virtual clock, network and disk. A seed repeats a run exactly.
 *
 * Delays, resends and restarts take uptime. The wall clock, which timers and leases follow, moves
 * only when it is told to, so faults change the order of events but never make a timer fire.
 */
export class World implements Habitat {
  readonly orgs: string[];
  readonly time: Time = { wall: DAWN, uptime: 0 };
  readonly random: Random;
  readonly handlers: Map<string, SimulatedHandler>;
  readonly peers: SimulatedPeer[];
  readonly policy: Habitat['policy'];
  readonly resources: Habitat['resources'];
  faults: Faults;
  readonly #observer?: WorldOptions['observe'];
  /** Latest first. */
  readonly #flights: Flight[] = [];
  readonly #cutUntil = new Map<string, number>();
  #lastCommitAt = 0;

  constructor(options: WorldOptions) {
    const { orgs, seed = 0, faults = NO_FAULTS, handlers = {}, observe } = options;
    this.policy = options.policy;
    this.resources = options.resources;
    this.orgs = orgs;
    this.random = new Random(seed);
    this.faults = faults;
    this.handlers = new Map(Object.entries(handlers));
    this.peers = orgs.map((org) => new SimulatedPeer(org, this));
    this.#observer = observe;
  }

  peer(org: string): SimulatedPeer {
    const peer = this.peers.find((each) => each.org === org);
    assert(peer, `the world has no ${org}`);
    return peer;
  }

  /** Publishes from the first organization, and waits until all have accepted. */
  deploy(compiled: Compiled, bind: Record<string, string> = {}): void {
    const roles = new Map(Object.entries(bind));
    this.call(this.orgs[0] ?? '', { kind: 'publish', compiled, bind: roles });
    this.settle();
  }

  /** Runs until the organization has committed the input. Throws what it refuses. */
  call(org: string, input: Input): Exclude<Answer, TuttiError> | undefined {
    const ticket = this.peer(org).submit(input);
    this.#lastCommitAt = this.time.uptime;
    while (!ticket.done) assert(this.tick(), `${org} is down`);
    if (ticket.answer instanceof TuttiError) throw ticket.answer;
    return ticket.answer;
  }

  /** Runs until all frames have arrived and been acknowledged, as far as they can. */
  settle(): void {
    this.#lastCommitAt = this.time.uptime;
    for (let turns = 0; this.tick(); turns++) {
      assert(turns < MAX_TURNS_TO_SETTLE, 'the peers never come to rest');
    }
  }

  /** Lets wall time pass, settling at each timer on the way. Infinity runs until none is left. */
  sleep(ms: number): void {
    const until = this.time.wall + ms;
    this.settle();
    for (let next = this.#nextTimer(); next <= until && next < Infinity; next = this.#nextTimer()) {
      this.time.wall = next;
      this.settle();
    }
    if (until < Infinity) this.time.wall = until;
  }

  /** Makes the next thing happen: an arrival or a turn. Says whether there was one. */
  tick(): boolean {
    const flight = this.#flights.at(-1);
    const dueAts = this.peers.map((peer) => Math.max(peer.dueAt, this.time.uptime));
    const next = Math.min(...dueAts, flight?.arrivesAt ?? Infinity);
    if (next > this.#lastCommitAt + QUIET_MS) return false;
    this.time.uptime = next;

    if (flight?.arrivesAt === next) {
      this.#flights.pop();
      const envelope = Envelope.decode(flight.bytes);
      this.peer(flight.to).deliver({ kind: 'envelope', from: flight.from, envelope });
    } else if (this.random.pick(this.peers.filter((_, index) => dueAts[index] === next)).turn()) {
      this.#lastCommitAt = next;
    }
    return true;
  }

  /** Cuts the link in both directions. A time of 0 mends it. */
  cut(a: string, b: string, forMs = Infinity): void {
    this.#cutUntil.set(linkOf(a, b), this.time.uptime + forMs);
  }

  transmit(from: string, to: string, envelope: Envelope): void {
    const { random, faults, time } = this;
    const isCut = (this.#cutUntil.get(linkOf(from, to)) ?? 0) > time.uptime;
    if (isCut || random.chance(faults.loss)) return;
    if (random.chance(faults.partition)) this.cut(from, to, random.between(100, 10_000));
    const bytes = Envelope.encode(envelope).finish();
    do {
      const arrivesAt = time.uptime + random.between(1, faults.maxDelayMs);
      const index = this.#flights.findLastIndex((flight) => flight.arrivesAt > arrivesAt);
      this.#flights.splice(index + 1, 0, { arrivesAt, from, to, bytes });
    } while (random.chance(faults.duplication));
  }

  /** A damaged case in a simulation is a bug in the agents, so it ends the run. */
  observe(notice: Notice, org: string): void {
    if (notice.kind === 'damaged') throw notice.error;
    this.#observer?.(notice, org);
  }

  #nextTimer(): number {
    const timers = this.peers.map(({ disk }) => disk.nextDue);
    return Math.min(...timers.filter((at) => at > this.time.wall));
  }
}

function linkOf(a: string, b: string): string {
  return a < b ? `${a} ${b}` : `${b} ${a}`;
}
