import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises';
import { type ErrorBody, messageOf, TuttiError } from '../api/errors.js';
import type { ClaimedItem, Completion, Fault } from '../api/types.js';
import { checkJson } from '../schema/json.js';
import { MAX_VALUES_BYTES } from '../schema/limits.js';
import type { Client } from './client.js';
import type { Outcome } from './handler-run.js';

const RETRY_MS = 500;
/** With one more item of the greatest size, a request is still within the API's limit. */
const BATCH = { items: 1000, bytes: 8 * 1024 * 1024 };

/** Brings outcomes to the daemon. Those that end together go in one request. */
export class Reporter {
  readonly #completions: Batcher<Completion>;
  readonly #faults: Batcher<Fault>;

  /** Once `signal` aborts, nothing is tried again. */
  constructor(
    client: Client,
    private readonly signal: AbortSignal,
  ) {
    this.#completions = new Batcher((items) => client.complete(items));
    this.#faults = new Batcher((items) => client.fail(items));
  }

  /** Resolves with the reason why the work has not been completed, if that is worth telling. */
  async report({ id, attempt }: ClaimedItem, outcome: Outcome): Promise<unknown> {
    if ('fault' in outcome) {
      await this.#persist(this.#faults, outcome.fault);
      return outcome.cause;
    }
    const refusal =
      flawOf(outcome.completion) ?? (await this.#persist(this.#completions, outcome.completion));
    if (!refusal || refusal.code === 'withdrawn') return undefined;
    // Otherwise a wrong output would come back only when its lease ran out, and for ever.
    if (!refusal.retryable)
      await this.#persist(this.#faults, { id, attempt, message: refusal.message });
    return new TuttiError(refusal.code, refusal.message);
  }

  async #persist<Item>(batcher: Batcher<Item>, item: Item): Promise<ErrorBody | undefined> {
    for (;;) {
      const refusal = await batcher.send(item);
      if (!refusal?.retryable || this.signal.aborted) return refusal;
      await sleep(RETRY_MS);
    }
  }
}

/** What would be changed on its way as JSON, or would spoil the request for the others in it. */
function flawOf({ output, more, error }: Completion): ErrorBody | undefined {
  try {
    for (const [name, value] of Object.entries({ ...output, more })) checkJson(value ?? null, name);
    if (Buffer.byteLength(JSON.stringify([output, more])) > 3 * MAX_VALUES_BYTES)
      throw new Error(`it is far over the limit of ${MAX_VALUES_BYTES} bytes`);
    if (error && !(/^.{1,100}$/s.test(error.code) && (error.message ?? '').length <= 10_000))
      throw new Error(
        'an error has a code of 1 to 100 characters, and a message of 10,000 at most',
      );
    return undefined;
  } catch (cause) {
    return new TuttiError('invalid_output', `Wrong output: ${messageOf(cause)}.`).toJSON();
  }
}

class Batcher<Item> {
  #open?: { items: Item[]; bytes: number; refusals: Promise<(ErrorBody | undefined)[]> };

  constructor(private readonly post: (items: Item[]) => Promise<{ error?: ErrorBody }[]>) {}

  async send(item: Item): Promise<ErrorBody | undefined> {
    if (!this.#open || this.#open.items.length >= BATCH.items || this.#open.bytes >= BATCH.bytes) {
      const items: Item[] = [];
      this.#open = { items, bytes: 0, refusals: this.#postSoon(items) };
    }
    const batch = this.#open;
    batch.bytes += Buffer.byteLength(JSON.stringify(item));
    const index = batch.items.push(item) - 1;
    return (await batch.refusals)[index];
  }

  async #postSoon(items: Item[]): Promise<(ErrorBody | undefined)[]> {
    await nextTick();
    if (this.#open?.items === items) this.#open = undefined;
    return this.post(items).then(
      (answers) => answers.map(({ error }) => error),
      (error: unknown) => items.map(() => (error as TuttiError).toJSON()),
    );
  }
}
