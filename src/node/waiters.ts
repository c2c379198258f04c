/** Lets requests wait for news about an id. */
export class Waiters<News> {
  readonly #waiting = new Map<string, Waiter<News>[]>();
  isClosed = false;

  /** Listen before causing the news, or it may come first. */
  listen(id: string): Waiter<News> {
    const waiter = new Waiter(this, id);
    const others = this.#waiting.get(id);
    if (others) others.push(waiter);
    else this.#waiting.set(id, [waiter]);
    return waiter;
  }

  forget(id: string, waiter: Waiter<News>): void {
    const waiters = this.#waiting.get(id) ?? [];
    waiters.splice(waiters.indexOf(waiter), 1);
    if (waiters.length === 0) this.#waiting.delete(id);
  }

  /** Listens, does what causes the news, and then waits for as long as that says. */
  async after(id: string, cause: () => Promise<number>): Promise<News | undefined> {
    const waiter = this.listen(id);
    try {
      return await waiter.within(await cause());
    } finally {
      waiter.cancel();
    }
  }

  has(id: string): boolean {
    return this.#waiting.has(id);
  }

  get size(): number {
    return this.#waiting.size;
  }

  /** Says whether anybody was listening. */
  tell(id: string, news: News | undefined): boolean {
    const waiters = this.#waiting.get(id);
    if (!waiters) return false;
    this.#waiting.delete(id);
    for (const waiter of waiters) waiter.hear(news);
    return true;
  }

  /** Ends all waits, now and from now on. */
  close(): void {
    this.isClosed = true;
    for (const id of this.#waiting.keys()) this.tell(id, undefined);
  }
}

export class Waiter<News> {
  heard: News | undefined;
  #isOver = false;
  #wake?: () => void;

  constructor(
    private readonly waiters: Waiters<News>,
    private readonly id: string,
  ) {}

  /** Resolves with the news, or with nothing once the time is up. */
  within(ms: number, signal?: AbortSignal): Promise<News | undefined> {
    if (ms <= 0 || this.waiters.isClosed || signal?.aborted) this.cancel();
    if (this.#isOver) return Promise.resolve(this.heard);
    return new Promise((resolve) => {
      const cancel = (): void => this.cancel();
      const timer = setTimeout(cancel, ms);
      signal?.addEventListener('abort', cancel);
      this.#wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        resolve(this.heard);
      };
    });
  }

  cancel(): void {
    this.end(undefined);
  }

  /** Ends this wait alone. */
  end(news: News | undefined): void {
    if (this.#isOver) return;
    this.waiters.forget(this.id, this);
    this.hear(news);
  }

  hear(news: News | undefined): void {
    this.heard = news;
    this.#isOver = true;
    this.#wake?.();
    this.#wake = undefined;
  }
}
