import { TuttiError } from '../../api/errors.js';

const MAX_WAIT_MS = 1000;
const MAX_WAITING = 10_000;

/** A request's place in a gate. Leaving twice does no harm. */
export interface Pass {
  leave(): void;
}

interface Entrant {
  bytes: number;
  since: number;
  state: 'waiting' | 'inside' | 'gone';
  proceed: (refusal?: TuttiError) => void;
}

/**
 * Bounds the memory of requests that are being read or wait for their turn. The next ones wait
 * outside, with their bodies still in the socket, and are refused if that takes too long.
 */
export class Gate {
  #inside = 0;
  readonly #queue: Entrant[] = [];
  #hasTimer = false;

  constructor(private readonly capacityBytes: number) {}

  /** `proceed` is called once, and perhaps at once, unless the request leaves before. */
  enter(bytes: number, proceed: Entrant['proceed']): Pass {
    const entrant: Entrant = { bytes, since: performance.now(), state: 'waiting', proceed };
    if (this.#queue.length >= MAX_WAITING) refuse(entrant);
    else this.#queue.push(entrant);
    this.#advance();
    return {
      leave: () => {
        if (entrant.state === 'inside') this.#inside -= bytes;
        entrant.state = 'gone';
        this.#advance();
      },
    };
  }

  #advance(): void {
    for (let next = this.#queue[0]; next; next = this.#queue[0]) {
      const fits = this.#inside === 0 || this.#inside + next.bytes <= this.capacityBytes;
      const patienceMs = next.since + MAX_WAIT_MS - performance.now();
      if (next.state === 'waiting' && !fits && patienceMs > 0) {
        if (!this.#hasTimer) this.#advanceIn(patienceMs);
        return;
      }
      this.#queue.shift();
      if (next.state === 'gone') continue;
      if (fits) this.#admit(next);
      else refuse(next);
    }
  }

  #advanceIn(ms: number): void {
    this.#hasTimer = true;
    setTimeout(() => {
      this.#hasTimer = false;
      this.#advance();
    }, ms).unref();
  }

  #admit(entrant: Entrant): void {
    entrant.state = 'inside';
    this.#inside += entrant.bytes;
    entrant.proceed();
  }
}

function refuse(entrant: Entrant): void {
  entrant.state = 'gone';
  entrant.proceed(
    new TuttiError('overloaded', 'Too many requests are waiting. Try again shortly.'),
  );
}
