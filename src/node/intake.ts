import type { TuttiError } from '../api/errors.js';
import type { Answer, Input } from '../choreography/turn.js';

const STARTS_PER_TURN = 64;
/** New cases give way to those under way for this long at most. */
const STARTS_YIELD_MS = 25;
/** Of each partner's envelopes. One that catches up then cannot make the turns of all others long. */
const BYTES_PER_TURN = 96 * 1024;
/** Past this many from one partner, envelopes are left to be sent again. */
const MAX_ENVELOPES = 10_000;

export type Reply = Exclude<Answer, TuttiError> | undefined;

export interface Request {
  input: Input;
  caller: PromiseWithResolvers<Reply> | undefined;
}

/**
 * What waits for a turn. Turns of a moderate size that finish cases before they start others keep
 * few cases in memory, and give partners work while this daemon is still busy.
 */
export class Intake {
  readonly #calls: Request[] = [];
  readonly #starts: Request[] = [];
  readonly #fromPartners = new Map<string, Request[]>();
  #startedAt = -Infinity;

  get isEmpty(): boolean {
    return this.#calls.length + this.#starts.length + this.#fromPartners.size === 0;
  }

  add(request: Request): void {
    const { input } = request;
    if (input.kind === 'start') this.#starts.push(request);
    else if (input.kind === 'envelope') this.#addFrom(input.from, request);
    // A new connection makes the channel start again, after what came over the old one.
    else if (input.kind === 'connection') this.#addFrom(input.org, request);
    else this.#calls.push(request);
  }

  /** `isBusy` says whether the turn has other input. */
  take(uptime: number, isBusy: boolean): Request[] {
    let requests = this.#calls.splice(0);
    for (const [org, waiting] of this.#fromPartners) {
      requests = requests.concat(waiting.splice(0, countThatFit(waiting)));
      if (waiting.length === 0) this.#fromPartners.delete(org);
    }
    const mustYield = (isBusy || requests.length > 0) && uptime < this.#startedAt + STARTS_YIELD_MS;
    if (mustYield || this.#starts.length === 0) return requests;
    this.#startedAt = uptime;
    return requests.concat(this.#starts.splice(0, STARTS_PER_TURN));
  }

  takeAll(): Request[] {
    this.#fromPartners.clear();
    return this.#calls.splice(0).concat(this.#starts.splice(0));
  }

  #addFrom(org: string, request: Request): void {
    const waiting = this.#fromPartners.get(org);
    if (!waiting) this.#fromPartners.set(org, [request]);
    else if (waiting.length < MAX_ENVELOPES) waiting.push(request);
  }
}

function countThatFit(waiting: Request[]): number {
  let room = BYTES_PER_TURN;
  for (const [index, { input }] of waiting.entries()) {
    if (room <= 0) return index;
    if (input.kind === 'envelope') for (const { length } of input.envelope.batches) room -= length;
  }
  return waiting.length;
}
