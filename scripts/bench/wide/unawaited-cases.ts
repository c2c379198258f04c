import type { CaseStatus, StartRequest } from '../../../src/api/types.js';
import type { LocalCluster } from '../../../src/cli/local-cluster.js';
import type { Client } from '../../../src/client/client.js';
import { endpointOf } from '../engines/tutti.js';
import { type Cases, verify } from '../load.js';
import { type Endpoint, post } from '../programs/http.js';
import { caseInput } from '../programs/workload.js';
import { outcomeOf } from './cases.js';
import { INITIATOR, until } from './cluster.js';
import { retrying } from './retrying.js';
import type { Schema } from './schemas.js';

const READERS = 16;

/** Cases that are started without waiting for their end, and checked later. */
export class UnawaitedCases {
  /** The number of each case's input, by the case's id. */
  readonly #accepted = new Map<string, number>();
  readonly #client: Client;
  readonly #endpoint: Endpoint;
  #started = 0;

  constructor(
    cluster: LocalCluster,
    private readonly schema: Schema,
    private readonly input: Cases['input'] = caseInput,
  ) {
    const initiator = cluster.member(INITIATOR);
    this.#client = initiator.client;
    this.#endpoint = endpointOf(initiator);
  }

  get accepted(): number {
    return this.#accepted.size;
  }

  /** A refusal is thrown, unless `attempt` deals with it. */
  async start(attempt: typeof retrying = (send) => send()): Promise<void> {
    const number = ++this.#started;
    const value = this.input(number);
    const request: StartRequest = { schema: this.schema.name, input: { value }, waitMs: 0 };
    const { id } = await attempt(() => post<CaseStatus>(this.#endpoint, '/v1/cases', request));
    this.#accepted.set(id, number);
  }

  async startMany(count: number, concurrency: number): Promise<void> {
    const last = this.#started + count;
    await inParallel(concurrency, async () => {
      while (this.#started < last) await this.start(retrying);
    });
  }

  untilEnded(): Promise<void> {
    const running = { schema: this.schema.name, status: 'running', limit: 1 } as const;
    return until(async () => (await this.#client.cases(running)).items.length === 0);
  }

  async verifyAll(): Promise<void> {
    const unread = this.#accepted.entries();
    await inParallel(READERS, async () => {
      for (const [id, number] of unread) {
        verify(this.schema, this.input(number), outcomeOf(await this.#client.status(id)));
      }
    });
  }
}

async function inParallel(count: number, action: () => Promise<void>): Promise<void> {
  await Promise.all(Array.from({ length: count }, action));
}
