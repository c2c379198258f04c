import { messageOf } from '../api/errors.js';
import type { ClaimedItem, Fields, Undoes } from '../api/types.js';
import type { WorkCall } from '../choreography/turn.js';
import type { Handler, HandlerContext, Output } from './handlers.js';

const MAX_FAULT_LENGTH = 2000;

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

  get more(): HandlerContext['more'] {
    return (...items) => {
      for (const item of items) this.#more.push(item);
    };
  }

  get fail(): HandlerContext['fail'] {
    return fail;
  }

  abort(reason: string): void {
    (this.#controller ??= new AbortController()).abort(new Error(reason));
  }

  /** What to tell the task agent: at once if the handler returns at once. It never rejects. */
  perform(handler: Handler, timeoutMs: number): WorkCall | Promise<WorkCall> {
    try {
      const output = handler(this.#input, this);
      return isPromised(output) ? this.#await(output, timeoutMs) : this.#completion(output);
    } catch (error) {
      return this.#failure(error);
    }
  }

  #await(output: PromiseLike<Output>, timeoutMs: number): Promise<WorkCall> {
    return new Promise((resolve) => {
      const settle = (result: WorkCall): void => {
        clearTimeout(timer);
        resolve(result);
      };
      const timer = setTimeout(() => {
        const reason = `it did not finish within ${timeoutMs} ms`;
        settle(this.#failure(reason));
        this.abort(reason);
      }, timeoutMs).unref();
      Promise.resolve(output).then(
        (fields) => settle(this.#completion(fields)),
        (error: unknown) => settle(this.#failure(error)),
      );
    });
  }

  #completion(output: Output): WorkCall {
    const { id } = this;
    const completion = { id, output: output ?? undefined, more: this.#more };
    return { kind: 'complete', id, completion, byHandler: true };
  }

  #failure(error: unknown): WorkCall {
    const { id, attempt } = this;
    if (error instanceof BusinessError) {
      const completion = { id, error: { code: error.code, message: error.detail } };
      return { kind: 'complete', id, completion, byHandler: true };
    }
    return { kind: 'fault', id, attempt, message: messageOf(error).slice(0, MAX_FAULT_LENGTH) };
  }
}

function fail(code: string, message?: string): never {
  throw new BusinessError(code, message);
}

function isPromised(output: Output | PromiseLike<Output>): output is PromiseLike<Output> {
  return typeof (output as Partial<PromiseLike<Output>> | undefined)?.then === 'function';
}
