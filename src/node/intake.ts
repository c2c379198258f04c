import type { TuttiError } from '../api/errors.js';
import type { Answer, Input } from '../choreography/turn.js';

const STARTS_PER_TURN = 64;
/** New cases give way to those under way for this long at most. */
const STARTS_YIELD_MS = 25;

export type Reply = Exclude<Answer, TuttiError> | undefined;

export interface Request {
  input: Input;
  caller: PromiseWithResolvers<Reply> | undefined;
}

/**
 * What waits for a turn. Finishing cases before starting others keeps few of them in memory, and
 * gives partners work while this daemon is still busy.
 */
export class Intake {
  readonly #starts: Request[] = [];
  readonly #others: Request[] = [];
  #startedAt = -Infinity;

  get isEmpty(): boolean {
    return this.#others.length + this.#starts.length === 0;
  }

  add(request: Request): void {
    (request.input.kind === 'start' ? this.#starts : this.#others).push(request);
  }

  /** `isBusy` says whether the turn has other input. */
  take(uptime: number, isBusy: boolean): Request[] {
    const requests = this.#others.splice(0);
    const mustYield = (isBusy || requests.length > 0) && uptime < this.#startedAt + STARTS_YIELD_MS;
    if (mustYield || this.#starts.length === 0) return requests;
    this.#startedAt = uptime;
    return requests.concat(this.#starts.splice(0, STARTS_PER_TURN));
  }

  takeAll(): Request[] {
    return this.#others.splice(0).concat(this.#starts.splice(0));
  }
}
