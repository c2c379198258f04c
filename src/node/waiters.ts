/** Lets requests wait for news about an id. */
export class Waiters<News> {
  readonly #waiting = new Map<string, Set<(news: News | undefined) => void>>();
  #isClosed = false;

  /** Listen before causing the news, or it may come first. */
  listen(id: string): Waiter<News> {
    const { promise, resolve } = Promise.withResolvers<News | undefined>();
    const waiter: Waiter<News> = {
      heard: undefined,
      cancel: () => hear(undefined),
      within: async (ms, signal) => {
        if (ms <= 0 || this.#isClosed || signal?.aborted) hear(waiter.heard);
        if (!this.#waiting.get(id)?.has(hear)) return promise;
        const timer = setTimeout(waiter.cancel, ms);
        signal?.addEventListener('abort', waiter.cancel);
        const news = await promise;
        clearTimeout(timer);
        signal?.removeEventListener('abort', waiter.cancel);
        return news;
      },
    };
    const hear = (news: News | undefined): void => {
      const listeners = this.#waiting.get(id);
      if (!listeners?.delete(hear)) return;
      if (listeners.size === 0) this.#waiting.delete(id);
      waiter.heard = news;
      resolve(news);
    };
    this.#waiting.set(id, (this.#waiting.get(id) ?? new Set()).add(hear));
    return waiter;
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
    const listeners = this.#waiting.get(id);
    for (const hear of listeners ?? []) hear(news);
    return listeners !== undefined;
  }

  /** Ends all waits, now and from now on. */
  close(): void {
    this.#isClosed = true;
    for (const id of this.#waiting.keys()) this.tell(id, undefined);
  }
}

export interface Waiter<News> {
  heard: News | undefined;
  /** Resolves with the news, or with nothing once the time is up. */
  within: (ms: number, signal?: AbortSignal) => Promise<News | undefined>;
  cancel: () => void;
}
