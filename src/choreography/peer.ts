import { messageOf, TuttiError } from '../api/errors.js';
import type { ClaimedItem, PartnerView } from '../api/types.js';
import { Cases } from './cases.js';
import { Catalog } from './catalog.js';
import { CONTROL_LANE, type LaneState, type OutboxRange, SLOW_LANE } from './channel/lane.js';
import { Pace } from './channel/pace.js';
import type { Link } from './channel/link.js';
import { Links } from './channel/links.js';
import { Publishing } from './publishing.js';
import { Resources } from './resources.js';
import {
  Effects,
  type Input,
  isEmpty,
  type Loaded,
  type Partner,
  type Query,
  type Saved,
  type Time,
  type Turn,
} from './turn.js';
import { type Notary, Vouchers } from './voucher.js';
import type { Workshop } from './workshop.js';

export interface PeerOptions {
  org: string;
  identity: string;
  partners: Partner[];
  notary: Notary;
  workshop: Workshop;
  /** At least 12 unpredictable hexadecimal digits, anew on each call. */
  randomHex(): string;
  /** How much of the busiest cases to keep in memory. */
  cacheBytes: number;
  /** How long a partner may leave frames unacknowledged before that is an alert. */
  partnerAlertMs(): number;
}

/**
 * One organization's agents and channels, with no I/O, clock or randomness of its own.
 *
 * A turn is `admit`, a read of the store, and `step`, once or more; then `finish`. The caller must
 * store the turn's commit before it sends an envelope or gives an answer. If it cannot, it must
 * drop this peer and make a new one from what is saved, just as after a crash.
 */
export class Peer {
  readonly catalog: Catalog;
  /** The responsible agents who are away. */
  readonly absent: Set<string>;
  readonly #cases: Cases;
  readonly #resources: Resources;
  readonly #links: Links;
  readonly #pace = new Pace();
  #partners = new Map<string, Partner>();
  #effects = new Effects();
  #refills: OutboxRange[] = [];
  #isInTurn = false;
  #time: Time = { wall: 0, uptime: 0 };

  constructor(
    private readonly options: PeerOptions,
    saved: Saved,
  ) {
    const { org, notary, workshop, partners, cacheBytes } = options;
    const randomHex = (): string => options.randomHex();
    this.catalog = new Catalog(org, saved.deployments);
    this.absent = new Set(saved.absent);
    this.#resources = new Resources(workshop, saved.needy);
    const { catalog, absent } = this;
    const isCutOff = (partner: string): boolean => this.#links.to(partner).isCutOff;
    const isLinked = (partner: string): boolean => this.#links.to(partner).isReady;
    const vouchers = new Vouchers(notary);
    const around = { org, workshop, catalog, absent, isLinked, isCutOff, vouchers };
    this.#cases = new Cases(around, randomHex, cacheBytes);
    this.#links = new Links(randomHex(), saved.lanes);
    this.#setPartners(partners);
  }

  /** The uptime at which it needs a turn, even if there is no input. */
  get dueAt(): number {
    if (this.#resources.hasGrants) return 0;
    return Math.min(...this.#links.active().map((link) => link.dueAt(this.#pace.dueAt)));
  }

  admit(inputs: readonly Input[], time: Time): Query {
    this.#time = time;
    const grants = this.#resources.takeGrants().map((id): Input => ({ kind: 'allot', id }));
    for (const input of [...inputs, ...grants]) {
      try {
        this.#admit(input);
      } catch (error) {
        if (!(error instanceof TuttiError)) throw error;
        this.#effects.answers.set(input, error);
      }
    }
    this.#refills = [];
    if (!this.#isInTurn) this.#serveLinks();
    this.#isInTurn = true;
    return { ...this.#cases.query(), outbox: this.#refills };
  }

  /** Returns work that handlers may begin at once, since a crash would bring the same again. */
  step(loaded: Loaded): ClaimedItem[] {
    this.#refills.forEach((range, index) => {
      this.#links.to(range.partner).refill(range, loaded.outbox[index] ?? []);
    });
    this.#cases.step(loaded, this.#effects, this.#time.wall);
    return this.#effects.earlyWork.splice(0);
  }

  finish(): Turn {
    this.#isInTurn = false;
    this.#cases.finish();
    const { commit, frames, answers, notices } = this.#effects;
    this.#effects = new Effects();
    commit.at = this.#time.wall;
    this.#resources.observe(commit);
    for (const { to, lane, bytes, canWait } of frames)
      this.#links.stir(to).add(lane, bytes, canWait);
    this.#links.seal(commit);

    const envelopes = this.#links.active().flatMap((link) => {
      const to = link.partner;
      notices.push(...link.takeNotices(this.#time.uptime, this.options.partnerAlertMs()));
      return link.takeEnvelopes(this.#time.uptime).map((envelope) => ({ to, envelope }));
    });
    this.#links.rest();
    return { commit: isEmpty(commit) ? undefined : commit, envelopes, answers, notices };
  }

  partnerViews(): PartnerView[] {
    return [...this.#partners.values()].map(({ org, autoAccept }) => {
      const { isReady: linked, backlog, alert, problem } = this.#links.to(org);
      return { org, autoAccept, linked, backlog, alert, problem };
    });
  }

  lanes(): LaneState[] {
    return this.#links.lanes();
  }

  #admit(input: Input): void {
    const effects = this.#effects;
    switch (input.kind) {
      case 'envelope':
        this.#receive(input);
        break;
      case 'connection':
        this.#links.stir(input.org).regreet();
        break;
      case 'partners':
        this.#setPartners(input.partners);
        this.#publishing().reconsider();
        break;
      case 'publish':
        effects.answers.set(input, { id: this.#publishing().publish(input) });
        break;
      case 'accept':
        effects.answers.set(input, { id: this.#publishing().accept(input.schema) });
        break;
      case 'presence':
        if (input.away) this.absent.add(input.agent);
        else this.absent.delete(input.agent);
        effects.commit.presences.push(input);
        break;
      case 'start':
        this.#pace.noteInput(this.#time.uptime);
        this.#cases.addStart(input);
        break;
      default:
        this.#cases.addCall(input, effects, this.#time.wall);
    }
  }

  #receive({ from, envelope }: Input & { kind: 'envelope' }): void {
    if (!this.#partners.has(from)) return;
    const link = this.#links.stir(from);
    this.#unlessGarbled('an envelope', from, () => link.receive(envelope, this.#time.uptime));
  }

  #serveLinks(): void {
    const slowShare = this.#pace.takeShare(this.#time.uptime);
    for (const link of this.#links.active()) {
      this.#deliver(link, slowShare);
      this.#refills.push(...link.wanted());
    }
  }

  #deliver(link: Link, slowShare: number): void {
    const { partner: from } = link;
    const { uptime } = this.#time;
    for (const { lane, frame } of link.deliver(uptime, slowShare)) {
      if (lane !== SLOW_LANE) this.#pace.noteInput(uptime);
      this.#unlessGarbled('a frame', from, () => {
        if (lane === CONTROL_LANE) this.#publishing().receive(frame, from);
        else this.#cases.addFrame(frame, lane, from, this.#effects, this.#time.wall);
      });
    }
  }

  #unlessGarbled(what: string, from: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      this.#effects.warn(`Refused ${what} from ${from}: ${messageOf(error)}.`);
    }
  }

  #setPartners(partners: Partner[]): void {
    this.#partners = new Map(partners.map((partner) => [partner.org, partner]));
    this.#links.setPartners(this.#partners.keys());
  }

  #publishing(): Publishing {
    const { org, identity } = this.options;
    return new Publishing({ org, identity, partners: this.#partners }, this.catalog, this.#effects);
  }
}
