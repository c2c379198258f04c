import { type Event, type Frame, type Value, type Work } from '#proto';
import type { ClaimedItem } from '../api/types.js';
import { MAX_VALUES_BYTES } from '../schema/limits.js';
import type { CaseState } from './case/state.js';
import type { Catalog } from './catalog.js';
import { chunk } from './chunk.js';
import { concat } from './lists.js';
import { type Body, isTraffic, type Message, type MessageKind } from './messages.js';
import type { Notice } from './notices.js';
import type { Plan } from './plan.js';
import type { Vouchers } from './voucher.js';
import type { Policy, Workshop } from './workshop.js';

/** What all the cases of an organization share. */
export interface Surroundings {
  org: string;
  catalog: Catalog;
  vouchers: Vouchers;
  workshop: Workshop;
  /** The responsible agents who are away. */
  absent: ReadonlySet<string>;
  isLinked(org: string): boolean;
  /** Whether frames wait for a partner that cannot be reached. */
  isCutOff(org: string): boolean;
}

const NO_VALUES: string[] = [];

interface Queued extends Message {
  next: Queued | undefined;
}

interface Parcel {
  org: string;
  values: Value[];
  messages: Message[];
}

/** One case during one turn: what the agents read, and where they leave their effects. */
export class Step {
  readonly org: string;
  readonly notices: Notice[] = [];
  /** Work that handlers may begin before the turn is committed. */
  readonly earlyWork: ClaimedItem[] = [];
  /** Work that has come on offer, and that an idle worker could start at once. */
  readonly newOffers: Work[] = [];
  /** True while all that has happened in this turn would happen again, the same, after a crash. */
  replayable = true;
  readonly #later: [Event.Kind, Partial<Event>][] = [];
  #parcels: Parcel[] = [];
  /** The queue of messages between this organization's own agents. */
  #first?: Queued;
  #last?: Queued;

  constructor(
    readonly state: CaseState,
    /** Changes only in a migration. */
    public plan: Plan,
    readonly around: Surroundings,
    readonly now: number,
  ) {
    this.org = around.org;
  }

  policyFor(task?: string): Policy {
    return this.around.workshop.policyFor(this.plan.schema, task);
  }

  isMine(role: string): boolean {
    return this.plan.orgOf(role) === this.org;
  }

  send<Kind extends MessageKind>(role: string, kind: Kind, body: Body<Kind>): void {
    this.sendToOrg(this.plan.orgOf(role), kind, body);
  }

  sendToOrg<Kind extends MessageKind>(org: string, kind: Kind, body: Body<Kind>): void {
    const message = { kind, body, next: undefined };
    if (org !== this.org) this.#parcelFor(org).messages.push(message);
    else if (this.#first && this.#last) this.#last = this.#last.next = message;
    else this.#first = this.#last = message;
  }

  get hasLocal(): boolean {
    return this.#first !== undefined;
  }

  takeLocal(): Message | undefined {
    const message = this.#first;
    this.#first = message?.next;
    return message;
  }

  publish(value: Value, readers: readonly string[]): void {
    for (const role of readers) {
      if (this.isMine(role)) continue;
      const { values } = this.#parcelFor(this.plan.orgOf(role));
      // Two of the readers may be roles of one organization.
      if (values.at(-1) !== value) values.push(value);
    }
  }

  record(kind: Event.Kind, details: Partial<Event> = {}): void {
    const { task = null, work = null, party = null, detail = null, values = NO_VALUES } = details;
    const { validAt = null, petition = null, outcome = null } = details;
    this.state.record({ kind, task, work, party, detail, values, validAt, petition, outcome });
  }

  /** Records an event once the agents are quiet, so that a hand-off follows the completion that caused it. */
  afterwards(kind: Event.Kind, details: Partial<Event>): void {
    this.#later.push([kind, details]);
  }

  /** Notes that an organization has the case's header, and says whether that is news. */
  markTold(org: string): boolean {
    const { told } = this.state.standing;
    if (told.includes(org) || this.plan.orgOf(this.plan.initiator) === org) return false;
    this.state.amend({ told: concat(told, [org]) });
    return true;
  }

  /** Values ride with the messages, so that a hand-off with its data is one frame. */
  sendFrames(send: (org: string, frame: Frame.$Properties) => void): void {
    if (this.#parcels.length === 0) return;
    for (const [kind, details] of this.#later.splice(0)) this.record(kind, details);
    for (const { org, values, messages } of this.#parcels) {
      const loads = chunk(values, MAX_VALUES_BYTES, bytesOf);
      for (let index = 0; index < Math.max(loads.length, messages.length); index++) {
        const [load, message] = [loads[index], messages[index]];
        const frame: Frame.$Properties = { caseId: this.state.id, header: null, values: load };
        if (message) (frame[message.kind] as unknown) = message.body;
        // A role that the case never reached learns only that some case has ended, or is asked after.
        const opens = load !== undefined || !(frame.end ?? frame.inquiry);
        if (opens && this.markTold(org)) frame.header = this.state.header;
        if (isTraffic(frame)) this.count(1, 0);
        send(org, frame);
      }
    }
    this.#parcels = [];
  }

  count(sent: number, received: number): void {
    const { traffic } = this.state;
    this.state.traffic = { sent: traffic.sent + sent, received: traffic.received + received };
  }

  #parcelFor(org: string): Parcel {
    let parcel = this.#parcels.find((each) => each.org === org);
    if (!parcel)
      this.#parcels = concat(this.#parcels, [(parcel = { org, values: [], messages: [] })]);
    return parcel;
  }
}

function bytesOf({ json, parts }: Value): number {
  return Buffer.byteLength(json ?? '') + 48 * (parts.length + 1);
}
