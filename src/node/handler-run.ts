import { messageOf } from '../api/errors.js';
import type { ClaimedItem, Fields, Undoes } from '../api/types.js';
import type { WorkCall } from '../choreography/turn.js';
import type { Handler, HandlerContext } from './handlers.js';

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

  readonly more = (...items: unknown[]): void => {
    for (const item of items) this.#more.push(item);
  };

  readonly fail = (code: string, message?: string): never => {
    throw new BusinessError(code, message);
  };

  abort(reason: string): void {
    (this.#controller ??= new AbortController()).abort(new Error(reason));
  }

  /** Resolves, and never rejects, with what to tell the task agent. */
  perform(handler: Handler, timeoutMs: number): Promise<WorkCall> {
    const { id, attempt } = this;
    return new Promise((resolve) => {
      const fail = (error: unknown): void => {
        clearTimeout(timer);
        if (error instanceof BusinessError) {
          const completion = {
            id,
            error: { code: error.code, message: error.detail },
          };
          resolve({ kind: 'complete', id, completion, byHandler: true });
        } else {
          resolve({
            kind: 'fault',
            id,
            attempt,
            message: messageOf(error).slice(0, MAX_FAULT_LENGTH),
          });
        }
      };
      const timer = setTimeout(() => {
        const reason = `it did not finish within ${timeoutMs} ms`;
        fail(reason);
        this.abort(reason);
      }, timeoutMs).unref();

      Promise.resolve()
        .then(() => handler(this.#input, this))
        .then((output) => {
          clearTimeout(timer);
          const completion = { id, output: output ?? undefined, more: this.#more };
          resolve({ kind: 'complete', id, completion, byHandler: true });
        }, fail);
    });
  }
}
