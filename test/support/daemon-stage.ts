import { setTimeout as sleep } from 'node:timers/promises';
import type { Completion } from '../../src/api/types.js';
import type { LocalCluster } from '../../src/cli/local-cluster.js';
import type { Sight, Stage, StagedItem } from '../../src/simulation/stage.js';
import { PATIENCE_MS } from './daemons.js';

/** Time for frames that would change a sight to arrive, once it looks as expected. */
const AFTERGLOW_MS = 60;

/** One case on real daemons, driven through their HTTP APIs. */
export class DaemonStage implements Stage {
  #id = '';

  constructor(
    private readonly cluster: LocalCluster,
    private readonly initiator: string,
    private readonly schema: string,
  ) {}

  async start(input?: Record<string, unknown>) {
    this.#id = (await this.#client(this.initiator).start({ schema: this.schema, input })).id;
  }

  async look(expected: (sight: Sight) => boolean) {
    const deadline = performance.now() + PATIENCE_MS;
    for (let inARow = 0; ; await sleep(inARow > 0 ? AFTERGLOW_MS : 10)) {
      const sight = await this.#sight();
      inARow = expected(sight) ? inARow + 1 : 0;
      if (inARow === 2 || performance.now() > deadline) return sight;
    }
  }

  async claim(items: StagedItem[]) {
    const grants = await Promise.all(
      items.map(({ id, org }) => this.#client(org).claim({ ids: [id] })),
    );
    return items.filter((_, index) => grants[index]?.length);
  }

  async complete({ org }: StagedItem, completion: Completion) {
    for (;;) {
      const [answer] = await this.#client(org).complete([completion]);
      if (answer && !answer.error?.retryable) return answer;
    }
  }

  async cancel() {
    await this.#client(this.initiator).cancel(this.#id);
  }

  sleep(ms: number) {
    return sleep(ms);
  }

  async #sight() {
    const { incidents, ...status } = await this.#client(this.initiator).status(this.#id);
    const offers = await Promise.all(
      this.cluster.members.map(async ({ org, client }) =>
        (await client.work({ case: this.#id })).items.map((item) => ({ ...item, org })),
      ),
    );
    return { ...status, offers: offers.flat(), incidents: incidents.map(({ message }) => message) };
  }

  #client(org: string) {
    return this.cluster.member(org).client;
  }
}
