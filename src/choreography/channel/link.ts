import { Batch, type Envelope } from '#proto';
import { at } from '../../schema/graph.js';
import { chunk } from '../chunk.js';
import type { Notice } from '../notices.js';
import { Arrivals } from './arrivals.js';
import {
  Divergence,
  Lane,
  LANES,
  type LaneState,
  type OutboxRange,
  type StoredBatch,
} from './lane.js';

/** An acknowledgement waits this long for traffic to ride on, unless the sender needs it sooner. */
const ACK_DELAY_MS = 40;
/** And so long after the last envelope, so that each of many partners costs few of them. */
const ACK_EVERY_MS = 200;
const ACK_NOW_BYTES = 256 * 1024;
const RESEND_AFTER_MS = 1000;
const GREETING_MS = { first: 200, longest: 5000 };
/** After this long without an answer, the connection itself is suspect. */
const STALLED_AFTER_MS = 30_000;
const ENVELOPE_BYTES = 1024 * 1024;

export interface Delivery {
  lane: number;
  frame: Uint8Array;
}

/**
 * The channel to one partner. It makes each frame take effect exactly once and in its lane's order,
 * over a network that loses, repeats and reorders envelopes.
 *
 * There is one way to recover, after a restart, a new connection or a silence alike: greet the
 * partner, and send again from the positions in its answer.
 */
export class Link {
  /** Set for good once the two sides' pasts differ. Nothing is then sent or taken. */
  problem?: string;
  /** Set while frames have gone unacknowledged for too long. */
  alert?: string;
  readonly #lanes: Lane[];
  readonly #unsaved = new Set<Lane>();
  #arrivals = new Arrivals();
  #theirEpoch = '';
  /** Whether the partner's positions are known, so that batches may flow. */
  #ready = false;
  #outgoing: Uint8Array[] = [];
  /** Whether all that is outgoing can wait for other traffic. */
  #canWait = true;
  #answerAt = Infinity;
  #sentAt = -Infinity;
  #unansweredBytes = 0;
  /** When to greet: again, or because batches have gone unacknowledged. */
  #greetAt = 0;
  #greetingMs = GREETING_MS.first;
  #silentSince?: number;
  #owedSince?: number;
  #untold: Notice[] = [];

  constructor(
    readonly partner: string,
    private readonly epoch: string,
    saved: LaneState[],
  ) {
    this.#lanes = Array.from(
      { length: LANES },
      (_, lane) =>
        new Lane(
          partner,
          lane,
          saved.find((state) => state.lane === lane),
        ),
    );
  }

  get isReady(): boolean {
    return this.#ready && this.problem === undefined;
  }

  /** Whether it needs no attention until a frame or an envelope comes. */
  get isAtRest(): boolean {
    return this.isReady && this.dueAt(0) === Infinity && this.backlog === 0;
  }

  get isCutOff(): boolean {
    return !this.isReady && this.backlog > 0;
  }

  get backlog(): number {
    return this.#lanes.reduce((total, lane) => total + lane.backlog, 0);
  }

  /** `slowAt` is when the slow lane may next have a share. */
  dueAt(slowAt: number): number {
    if (this.problem !== undefined) return Infinity;
    return Math.min(this.#answerAt, this.#greetAt, this.#arrivals.dueAt(slowAt));
  }

  /** A frame that can wait leaves with the next envelope, as an acknowledgement does. */
  add(index: number, frame: Uint8Array, canWait = false): void {
    this.#canWait &&= canWait;
    const lane = at(this.#lanes, index);
    lane.add(frame);
    this.#unsaved.add(lane);
  }

  /** A connection has come or gone, so what was on its way may be lost. */
  regreet(): void {
    this.#ready = false;
    this.#greetAt = 0;
    this.#greetingMs = GREETING_MS.first;
  }

  /** Throws, having taken nothing, if the envelope is garbled. Its batches wait for `deliver`. */
  receive(envelope: Envelope, now: number): void {
    if (envelope.positions.length !== LANES) throw new Error('it has the wrong number of lanes');
    const batches = envelope.batches.map((bytes) => ({ bytes, batch: Batch.decode(bytes) }));
    if (envelope.epoch !== this.#theirEpoch) {
      this.#theirEpoch = envelope.epoch;
      this.#arrivals = new Arrivals();
      this.regreet();
    }
    const isCurrent = envelope.echo === this.epoch;
    if (envelope.greeting || !isCurrent) this.#answerAt = now;
    if (!isCurrent) return;
    this.#guard(() => this.#notePositions(envelope, now));
    for (const arrival of batches) this.#arrivals.add(arrival);
  }

  /** This turn's share of the frames that are new. */
  deliver(now: number, slowShare: number): Delivery[] {
    if (this.problem !== undefined) return [];
    return this.#arrivals.take(slowShare).flatMap(({ batch, bytes }) => {
      this.#unansweredBytes += bytes.length;
      this.#planEnvelope(now, this.#unansweredBytes <= ACK_NOW_BYTES);
      const lane = this.#lanes[batch.lane];
      if (!lane?.receive(batch, bytes)) return [];
      this.#unsaved.add(lane);
      return batch.frames.map((frame) => ({ lane: batch.lane, frame }));
    });
  }

  wanted(): OutboxRange[] {
    return this.isReady ? this.#lanes.flatMap((lane) => lane.wanted() ?? []) : [];
  }

  /** Takes what the outbox holds for a range that this link wanted. */
  refill(range: OutboxRange, batches: StoredBatch[]): void {
    this.#guard(() => this.#lanes[range.lane]?.checkContinues(batches[0]));
    this.#canWait = false;
    this.#launch(batches);
  }

  /** Numbers this turn's frames, and adds what must be stored before any envelope leaves. */
  seal(commit: { batches: StoredBatch[]; lanes: LaneState[] }): void {
    for (const lane of this.#unsaved) {
      const batches = lane.seal();
      this.#launch(batches);
      commit.batches.push(...batches);
      commit.lanes.push({ ...lane.state });
    }
    this.#unsaved.clear();
  }

  /** Ahead of the store: acknowledgements alone are not worth a commit, as a greeting restores them. */
  lanes(): LaneState[] {
    return this.#lanes.map(({ state }) => ({ ...state }));
  }

  takeEnvelopes(now: number): Envelope[] {
    if (this.problem !== undefined) return [];
    if (this.#outgoing.length > 0) {
      this.#planEnvelope(now, this.#canWait);
      this.#greetAt = Math.min(this.#greetAt, now + RESEND_AFTER_MS);
    }
    this.#canWait = true;
    if (now >= this.#greetAt) {
      this.#ready = false;
      this.#silentSince ??= now;
      this.#greetAt = now + this.#greetingMs;
      this.#greetingMs = Math.min(2 * this.#greetingMs, GREETING_MS.longest);
    } else if (now < this.#answerAt) {
      return [];
    }

    const loads = chunk(this.#outgoing, ENVELOPE_BYTES, ({ length }) => length);
    this.#outgoing = [];
    this.#answerAt = Infinity;
    this.#sentAt = now;
    this.#unansweredBytes = 0;
    const positions = this.#lanes.map(({ state }) => state.received);
    return (loads.length === 0 ? [[]] : loads).map((batches) => ({
      epoch: this.epoch,
      echo: this.#theirEpoch,
      greeting: !this.#ready,
      positions,
      batches,
    }));
  }

  /** Tells once of a divergence, of each long silence, and of each alert and its end. */
  takeNotices(now: number, alertAfterMs: number): Notice[] {
    const notices = this.#untold.splice(0);
    this.#owedSince = this.backlog === 0 ? undefined : (this.#owedSince ?? now);
    const isOverdue = now >= (this.#owedSince ?? Infinity) + alertAfterMs;
    if (isOverdue && this.alert === undefined) {
      this.alert = `${this.partner} has acknowledged nothing for over ${alertAfterMs / 1000} s.`;
      notices.push({ kind: 'warning', message: this.alert });
    } else if (!isOverdue && this.alert !== undefined) {
      this.alert = undefined;
      notices.push({ kind: 'news', message: `${this.partner} acknowledges frames again.` });
    }
    if (this.problem === undefined && now >= (this.#silentSince ?? now) + STALLED_AFTER_MS) {
      this.#silentSince = now;
      notices.push({ kind: 'stalled', org: this.partner });
    }
    return notices;
  }

  #planEnvelope(now: number, canWait: boolean): void {
    const at = canWait ? Math.max(now + ACK_DELAY_MS, this.#sentAt + ACK_EVERY_MS) : now;
    this.#answerAt = Math.min(this.#answerAt, at);
  }

  #notePositions({ positions }: Envelope, now: number): void {
    const owed = this.backlog;
    let advanced = !this.#ready;
    for (const [index, position] of positions.entries()) {
      const lane = this.#lanes[index];
      if (!this.#ready) lane?.rewind(position);
      else if (lane?.acknowledge(position)) advanced = true;
    }
    if (this.backlog < owed) this.#owedSince = undefined;
    if (!advanced) return;
    this.#ready = true;
    this.#silentSince = undefined;
    this.#greetingMs = GREETING_MS.first;
    const isWaiting = this.#lanes.some((lane) => lane.isAwaitingAck);
    this.#greetAt = isWaiting ? now + RESEND_AFTER_MS : Infinity;
  }

  #launch(batches: StoredBatch[]): void {
    if (!this.isReady) return;
    for (const batch of batches) {
      if (this.#lanes[batch.lane]?.launch(batch)) this.#outgoing.push(batch.bytes);
    }
  }

  #guard(action: () => void): void {
    if (this.problem !== undefined) return;
    try {
      action();
    } catch (error) {
      if (!(error instanceof Divergence)) throw error;
      this.problem = `The channel to ${this.partner} is held, because ${error.message}`;
      this.#untold = [{ kind: 'warning', message: this.problem }];
    }
  }
}
