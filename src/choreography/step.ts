import { type Event, Frame, type Value } from '#proto';
import type { ClaimedItem } from '../api/types.js';
import { MAX_VALUES_BYTES } from '../schema/limits.js';
import type { CaseState } from './case/state.js';
import { chunk } from './chunk.js';
import type { Body, Message, MessageKind } from './messages.js';
import type { Notice, Workshop } from './notices.js';
import type { Plan } from './plan.js';

interface Parcel {
  values: Value[];
  messages: Message[];
}

/** One case during one turn: what the agents read, and where they leave their effects. */
export class Step {
  readonly notices: Notice[] = [];
  /** Messages between this organization's own agents. */
  readonly local: Message[] = [];
  /** Work that handlers may begin before the turn is committed. */
  readonly earlyWork: ClaimedItem[] = [];
  /** True while all that has happened in this turn would happen again, the same, after a crash. */
  replayable = true;
  readonly #parcels = new Map<string, Parcel>();

  constructor(
    readonly state: CaseState,
    readonly plan: Plan,
    readonly org: string,
    readonly now: number,
    readonly workshop: Workshop,
  ) {}

  isMine(role: string): boolean {
    return this.plan.orgOf(role) === this.org;
  }

  send<Kind extends MessageKind>(role: string, kind: Kind, body: Body<Kind>): void {
    this.sendToOrg(this.plan.orgOf(role), kind, body);
  }

  sendToOrg<Kind extends MessageKind>(org: string, kind: Kind, body: Body<Kind>): void {
    (org === this.org ? this.local : this.#parcelFor(org).messages).push({ kind, body });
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
    const { task = null, work = null, party = null, detail = null, values = [] } = details;
    this.state.record({ kind, task, work, party, detail, values });
  }

  /** Notes that an organization has the case's header, and says whether that is news. */
  markTold(org: string): boolean {
    const { told, end, closed } = this.state.standing;
    if (told.includes(org) || this.plan.holds(org, this.plan.initiator)) return false;
    this.state.standing = { told: [...told, org], end, closed };
    return true;
  }

  /** Values ride with the messages, so that a hand-off with its data is one frame. */
  takeFrames(): { org: string; frame: Frame }[] {
    const frames = [];
    for (const [org, { values, messages }] of this.#parcels) {
      const loads = chunk(values, MAX_VALUES_BYTES, bytesOf);
      for (let index = 0; index < Math.max(loads.length, messages.length); index++) {
        const [load, message] = [loads[index], messages[index]];
        const frame = new Frame();
        frame.caseId = this.state.id;
        if (load) frame.values = load;
        if (message) (frame[message.kind] as unknown) = message.body;
        // A role that the case never reached learns only that some case has ended.
        if ((load || !frame.end) && this.markTold(org)) frame.header = this.state.header;
        frames.push({ org, frame });
      }
    }
    this.#parcels.clear();
    return frames;
  }

  #parcelFor(org: string): Parcel {
    let parcel = this.#parcels.get(org);
    if (!parcel) this.#parcels.set(org, (parcel = { values: [], messages: [] }));
    return parcel;
  }
}

function bytesOf({ json, parts }: Value): number {
  return Buffer.byteLength(json ?? '') + 32 * (parts.length + 1);
}
