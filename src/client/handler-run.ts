import { messageOf } from '../api/errors.js';
import type { Handler, HandlerContext, Output } from '../api/handlers.js';
import type { ClaimedItem, Completion, Fault, Fields, Undoes } from '../api/types.js';

const MAX_FAULT_LENGTH = 2000;

/** The longest delay that Node's timers take. */
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** How an attempt has ended. `cause` is what was thrown. */
export type Outcome = { completion: Completion } | { fault: Fault; cause: unknown };

class BusinessError extends Error {
  constructor(
    readonly code: string,
    readonly detail?: string,
  ) {
    super(detail ?? code);
  }
}

/** One attempt by a handler at one piece of work. */
export class HandlerRun implements HandlerContext {
  readonly id: string;
  readonly case: string;
  readonly schema: string;
  readonly task: string;
  readonly attempt: number;
  readonly undoes?: Undoes;
  readonly #input: Fields;
  readonly #more: unknown[] = [];
  /** Made on demand, since it costs as much as a quick handler. */
  #controller?: AbortController;

  constructor(item: ClaimedItem) {
    ({ id: this.id, case: this.case, schema: this.schema, task: this.task } = item);
    this.attempt = item.attempt;
    this.undoes = item.undoes;
    this.#input = item.input;
  }

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  // Own properties, so that a handler can pass on a copy of its context.
  readonly more = (...items: unknown[]): void => {
    for (const item of items) this.#more.push(item);
  };

  readonly fail = fail;

  abort(reason: string): void {
    (this.#controller ??= new AbortController()).abort(new Error(reason));
  }

  /** Answers at once if the handler does. It never throws or rejects. */
  perform(handler: Handler, timeoutMs: number): Outcome | Promise<Outcome> {
    try {
      const output = handler(this.#input, this);
      return isPromised(output) ? this.#await(output, timeoutMs) : this.#completion(output);
    } catch (error) {
      return this.#failure(error);
    }
  }

  #await(output: PromiseLike<Output>, timeoutMs: number): Promise<Outcome> {
    return new Promise((resolve) => {
      const settle = (result: Outcome): void => {
        clearTimeout(timer);
        resolve(result);
      };
      const timer = setTimeout(
        () => {
          const reason = `it did not finish within ${timeoutMs} ms`;
          settle(this.#failure(reason));
          this.abort(reason);
        },
        Math.min(timeoutMs, LONGEST_TIMEOUT_MS),
      ).unref();
      Promise.resolve(output).then(
        (fields) => settle(this.#completion(fields)),
        (error: unknown) => settle(this.#failure(error)),
      );
    });
  }

  #completion(output: Output): Outcome {
    const { id } = this;
    const completion = { id, output: output ?? undefined, more: this.#more };
    return { completion };
  }

  #failure(error: unknown): Outcome {
    const { id, attempt } = this;
    if (error instanceof BusinessError) {
      const completion = { id, error: { code: error.code, message: error.detail } };
      return { completion };
    }
    const message = messageOf(error).slice(0, MAX_FAULT_LENGTH);
    return { fault: { id, attempt, message }, cause: error };
  }
}

/** Handlers in JavaScript may pass a number or an error, which neither the API nor the store takes. */
function fail(code: unknown, message?: unknown): never {
  throw new BusinessError(messageOf(code), message === undefined ? undefined : messageOf(message));
}

function isPromised(output: Output | PromiseLike<Output>): output is PromiseLike<Output> {
  return typeof (output as Partial<PromiseLike<Output>> | undefined)?.then === 'function';
}
