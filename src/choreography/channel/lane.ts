import { hash } from 'node:crypto';
import { Batch, type Position } from '#proto';
import { chunk } from '../chunk.js';
import { encode } from '../encode.js';

export const CONTROL_LANE = 0;
const CASE_LANES = 8;
export const LANES = CASE_LANES + 1;
/** For cases that start while a participant is down, so that no others queue behind their backlog. */
export const SLOW_LANE = CASE_LANES;
const LANE_SHIFT_MS = 100;

/** A batch grows to this size, though one frame alone may be larger. */
const BATCH_BYTES = 64 * 1024;
/** A batch is taken whole, and those of a backlog must not make other cases wait. */
const SLOW_BATCH_BYTES = 8 * 1024;
/** How much of a lane may be on its way unacknowledged. One batch always may. */
const WINDOW = { batches: 512, bytes: 1024 * 1024 };

/** All frames of a case share a lane, and so keep their order. */
export function laneOf(caseId: string): number {
  return 1 + ((Number.parseInt(caseId.slice(-1), 16) || 0) % CASE_LANES);
}

/** Cases that start together share one, and so travel in few batches. */
export function promptLaneAt(now: number): number {
  return 1 + (Math.floor(now / LANE_SHIFT_MS) % (CASE_LANES - 1));
}

export interface LaneState {
  partner: string;
  lane: number;
  /** The last batch in the outbox. */
  sent: Position;
  acknowledged: number;
  /** The last batch from the partner that has taken effect. */
  received: Position;
}

export interface StoredBatch {
  partner: string;
  lane: number;
  number: number;
  bytes: Uint8Array;
}

/** Batches of the outbox, from `first` on, up to these limits. */
export interface OutboxRange {
  partner: string;
  lane: number;
  first: number;
  batches: number;
  bytes: number;
}

/** The two sides remember different pasts, as when one was restored from a backup. */
export class Divergence extends Error {}

const ORIGIN: Position = { number: 0, hash: '' };

/** One lane to and from one partner: numbering, order and the send window. */
export class Lane {
  readonly state: LaneState;
  /** Frames of this turn. */
  #frames: Uint8Array[] = [];
  #inFlight: { position: Position; bytes: number }[] = [];
  #bytesInFlight = 0;
  /** The last batch that the partner has, or that is on its way there. */
  #tip: Position = ORIGIN;

  constructor(partner: string, lane: number, saved?: LaneState) {
    this.state = saved ?? { partner, lane, sent: ORIGIN, acknowledged: 0, received: ORIGIN };
  }

  get backlog(): number {
    return this.state.sent.number - this.state.acknowledged;
  }

  get isAwaitingAck(): boolean {
    return this.#inFlight.length > 0;
  }

  add(frame: Uint8Array): void {
    this.#frames.push(frame);
  }

  /** Numbers this turn's frames, for the outbox. */
  seal(): StoredBatch[] {
    const batches = [];
    const { partner, lane } = this.state;
    const limit = lane === SLOW_LANE ? SLOW_BATCH_BYTES : BATCH_BYTES;
    for (const frames of chunk(this.#frames, limit, ({ length }) => length)) {
      const { sent } = this.state;
      const number = sent.number + 1;
      const bytes = encode(Batch, { lane, number, previous: sent.hash, frames });
      this.state.sent = { number, hash: hashOf(bytes) };
      batches.push({ partner, lane, number, bytes });
    }
    this.#frames = [];
    return batches;
  }

  /** Says whether this is the next batch, and the window has room for it. */
  launch({ number, bytes }: StoredBatch): boolean {
    if (number !== this.#tip.number + 1 || !this.#hasRoom) return false;
    const { sent } = this.state;
    this.#tip = number === sent.number ? sent : { number, hash: hashOf(bytes) };
    this.#inFlight.push({ position: this.#tip, bytes: bytes.length });
    this.#bytesInFlight += bytes.length;
    return true;
  }

  /** What to read from the outbox, to go on where a full window or a lost link left off. */
  wanted(): OutboxRange | undefined {
    const { partner, lane, sent } = this.state;
    if (this.#tip.number >= sent.number || !this.#hasRoom) return undefined;
    const batches = WINDOW.batches - this.#inFlight.length;
    const bytes = WINDOW.bytes - this.#bytesInFlight;
    return { partner, lane, first: this.#tip.number + 1, batches, bytes };
  }

  /** Checks that what the outbox gave follows on what the partner has. */
  checkContinues(first: StoredBatch | undefined): void {
    if (first?.number !== this.#tip.number + 1) {
      throw new Divergence('it lacks frames that it acknowledged long ago, and that are gone here');
    }
    if (Batch.decode(first.bytes).previous !== this.#tip.hash) throw forgotten();
  }

  /** Starts again from what the partner says it has. */
  rewind(position: Position): void {
    const { sent } = this.state;
    const isKnown =
      position.number === sent.number ? position.hash === sent.hash : position.number < sent.number;
    if (!isKnown || !Number.isInteger(position.number) || position.number < 0) throw forgotten();
    this.#inFlight = [];
    this.#bytesInFlight = 0;
    this.#tip = position;
    this.state.acknowledged = position.number;
  }

  /** Says whether the position was news. */
  acknowledge(position: Position): boolean {
    const count = position.number - this.state.acknowledged;
    if (count <= 0) return false;
    if (position.number > this.#tip.number) {
      this.rewind(position);
      return true;
    }
    const landed = this.#inFlight.splice(0, count);
    if (landed.at(-1)?.position.hash !== position.hash) throw forgotten();
    for (const { bytes } of landed) this.#bytesInFlight -= bytes;
    this.state.acknowledged = position.number;
    return true;
  }

  /** Says whether the batch is the next one. Any other is a repeat, or will be sent again. */
  receive(batch: Batch, bytes: Uint8Array): boolean {
    const { received } = this.state;
    if (batch.number !== received.number + 1 || batch.previous !== received.hash) return false;
    this.state.received = { number: batch.number, hash: hashOf(bytes) };
    return true;
  }

  get #hasRoom(): boolean {
    return this.#inFlight.length < WINDOW.batches && this.#bytesInFlight < WINDOW.bytes;
  }
}

function hashOf(batch: Uint8Array): string {
  return hash('sha256', batch, 'base64').slice(0, 22);
}

function forgotten(): Divergence {
  return new Divergence(
    'it has frames from this organization that this store does not know: was the store restored from a backup?',
  );
}
