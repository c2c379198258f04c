import { hash } from 'node:crypto';
import type { Envelope } from '#proto';
import { messageOf } from '../api/errors.js';
import type { ClaimedItem, Completion, HistoryEvent, WorkItem } from '../api/types.js';
import type { CaseData } from '../choreography/case/data.js';
import { unqualify } from '../choreography/case/ids.js';
import { CaseState } from '../choreography/case/state.js';
import { Catalog } from '../choreography/catalog.js';
import type { Notice } from '../choreography/notices.js';
import { Peer } from '../choreography/peer.js';
import type { Plan } from '../choreography/plan.js';
import type { Answer, Input, Time, Turn } from '../choreography/turn.js';
import { historyOf, workItem } from '../choreography/views.js';
import type { Notary } from '../choreography/voucher.js';
import { DEFAULT_POLICY, type Policy } from '../choreography/workshop.js';
import { Disk } from './disk.js';
import type { Faults } from './faults.js';
import type { Random } from './random.js';

/** Stands for a handler in the daemon. It may throw. */
export type SimulatedHandler = (item: ClaimedItem, org: string) => Omit<Completion, 'id'>;

/** What a peer needs of the world around it. */
export interface Habitat {
  orgs: string[];
  time: Time;
  random: Random;
  faults: Faults;
  handlers: ReadonlyMap<string, SimulatedHandler>;
  /** How each organization does its tasks, where that is not the default. */
  policy?: (org: string, task?: string) => Partial<Policy>;
  /** The capacity of each resource, at each organization. */
  resources?: Record<string, number>;
  transmit(from: string, to: string, envelope: Envelope): void;
  /** Told of each notice once it is on disk, even if the peer then dies before passing it on. */
  observe(notice: Notice, org: string): void;
}

/** A request, which its caller repeats until a turn that holds it has been committed. */
export interface Ticket {
  done: boolean;
  answer?: Answer;
}

const CACHE_BYTES = 256 * 1024 * 1024;

/** The production agents and channel of one organization, on a simulated disk. */
export class SimulatedPeer {
  disk = new Disk();
  #peer?: Peer;
  /** When a crashed peer comes back. Infinity keeps it down. */
  #restartAt = 0;
  #inbox: Input[] = [];
  readonly #tickets = new Map<Input, Ticket>();
  #catalog?: Catalog;

  constructor(
    readonly org: string,
    private readonly habitat: Habitat,
  ) {}

  /** The uptime at which it next has something to do. */
  get dueAt(): number {
    const { wall, uptime } = this.habitat.time;
    if (!this.#peer) return this.#restartAt;
    const isBusy = this.#inbox.length + this.#tickets.size > 0 || this.disk.nextDue <= wall;
    return isBusy ? uptime : this.#peer.dueAt;
  }

  get live(): Peer | undefined {
    return this.#peer;
  }

  submit(input: Input): Ticket {
    const ticket = { done: false };
    this.#tickets.set(input, ticket);
    return ticket;
  }

  deliver(input: Input): void {
    if (this.#peer) this.#inbox.push(input);
  }

  /** Loses all that is not on disk. It stays down until `restart`, unless a time is given. */
  crash(downForMs = Infinity): void {
    this.#peer = undefined;
    this.#inbox = [];
    this.#restartAt = this.habitat.time.uptime + downForMs;
  }

  restart(): void {
    this.crash(0);
  }

  /** Runs one turn, and says whether it stored anything. */
  turn(): boolean {
    const peer = (this.#peer ??= this.#boot());
    const { time, random } = this.habitat;
    const wakes = this.disk.due(time.wall).map(wake);
    const step = (inputs: Input[]): ClaimedItem[] =>
      peer.step(this.disk.load(peer.admit(inputs, { ...time })));

    const early = step([...this.#inbox.splice(0), ...this.#tickets.keys(), ...wakes]);
    const results = early.map((item) => this.#handle(item));
    if (results.length > 0 && random.chance(0.8)) step(results.splice(0));
    const turn = peer.finish();

    if (this.#dies()) return false;
    this.#store(turn);
    this.#inbox.push(...results);
    for (const { to, envelope } of turn.envelopes) {
      if (this.#dies()) return true;
      this.habitat.transmit(this.org, to, envelope);
    }
    for (const notice of turn.notices) {
      if (notice.kind === 'granted' && notice.toHandler)
        this.#inbox.push(this.#handle(notice.item));
    }
    return this.#dies() || turn.commit !== undefined;
  }

  /** A case as it stands on disk. */
  inspect(caseId: string): CaseData | undefined {
    const state = new CaseState(caseId, this.disk.journals.get(caseId));
    const plan = state.header && this.#plan(state.header.deployment);
    return plan ? { state, plan } : undefined;
  }

  history(caseId: string): HistoryEvent[] {
    return historyOf(caseId, this.disk.journals.get(caseId) ?? [], (id) => this.#plan(id));
  }

  offers(): WorkItem[] {
    const cases = new Map<string, CaseData | undefined>();
    return this.disk.offers().flatMap((row) => {
      const { caseId, id } = unqualify(row.id);
      const data = cases.get(caseId) ?? this.inspect(caseId);
      cases.set(caseId, data);
      const work = data?.state.work.get(id);
      return data && work ? workItem(data, work) : [];
    });
  }

  #plan(deployment: string): Plan | undefined {
    this.#catalog ??= new Catalog(this.org, this.disk.restore().deployments);
    return this.#catalog.plan(deployment);
  }

  #store({ commit, answers, notices }: Turn): void {
    if (commit) this.disk.commit(commit);
    if (commit?.deployments.length) this.#catalog = undefined;
    for (const [input, ticket] of this.#tickets) {
      Object.assign(ticket, { done: true, answer: answers.get(input) });
    }
    this.#tickets.clear();
    for (const notice of notices) this.habitat.observe(notice, this.org);
  }

  #boot(): Peer {
    const { orgs, random, faults, handlers } = this.habitat;
    const saved = this.disk.restore();
    const partners = orgs.filter((org) => org !== this.org);
    this.#inbox = saved.interrupted.map(wake);
    return new Peer(
      {
        org: this.org,
        identity: this.org,
        partners: partners.map((org) => ({ org, identity: org, autoAccept: true })),
        notary: simulatedNotary(this.org),
        workshop: {
          policyFor: (_, task) => ({ ...DEFAULT_POLICY, ...this.habitat.policy?.(this.org, task) }),
          capacityOf: (resource) => this.habitat.resources?.[resource] ?? 0,
          takes: (_, task) => handlers.has(task),
          leaseFor: () => undefined,
        },
        partnerAlertMs: () => 60_000,
        randomHex: () => random.hex(),
        cacheBytes: random.chance(faults.forgetfulness) ? 0 : CACHE_BYTES,
      },
      saved,
    );
  }

  #handle(item: ClaimedItem): Input {
    const { id, task } = item;
    try {
      const completion = { id, ...this.habitat.handlers.get(task)?.(item, this.org) };
      return { kind: 'complete', id, completion, byHandler: true };
    } catch (error) {
      return { kind: 'fault', id, attempt: item.attempt, message: messageOf(error) };
    }
  }

  #dies(): boolean {
    const { random, faults } = this.habitat;
    const dies = random.chance(faults.crash);
    if (dies) this.crash(random.between(1, 3000));
    return dies;
  }
}

function wake(id: string): Input {
  return { kind: 'wake', id };
}

/** Tells organizations apart as signatures do, at a fraction of the cost. */
function simulatedNotary(self: string): Notary {
  const mark = (org: string, message: string): Buffer =>
    hash('sha256', `${org} ${message}`, 'buffer');
  return {
    sign: (message) => mark(self, message),
    verify: (org, message, signature) => mark(org, message).equals(signature),
  };
}
