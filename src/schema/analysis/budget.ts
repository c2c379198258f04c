/** Once a problem is certain, the search for further ones gets only this many steps. */
const AFTERMATH_LIMIT = 2_000_000;

export class LimitReached extends Error {
  override name = 'LimitReached';

  constructor(readonly limit: number) {
    super(`The limit of ${limit} steps was reached.`);
  }
}

/** Bounds a search by counting its steps, so that it gives the same answer on every machine. */
export class Budget {
  #spent = 0;

  /** Whatever is spent here is also spent from `parent`. */
  constructor(
    private limit: number,
    private readonly parent?: Budget,
  ) {}

  get left(): number {
    return Math.max(this.limit - this.#spent, 0);
  }

  /** To be called when the verdict is settled, so that the rest is not worth a long wait. */
  windDown(): void {
    this.limit = Math.min(this.limit, this.#spent + AFTERMATH_LIMIT);
  }

  spend(steps: number): void {
    this.#spent += steps;
    this.parent?.spend(steps);
    if (this.#spent > this.limit) throw new LimitReached(this.limit);
  }
}

/** The result of `search`, or nothing if it runs out of budget. */
export function unlessLimited<T>(search: () => T): T | undefined {
  try {
    return search();
  } catch (error) {
    if (error instanceof LimitReached) return undefined;
    throw error;
  }
}
