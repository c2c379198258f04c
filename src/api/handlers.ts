import type { Fields, Undoes } from './types.js';

export interface HandlerContext {
  /** The work item's id. It is the same on every attempt: use it as an idempotency key. */
  readonly id: string;
  readonly case: string;
  readonly schema: string;
  readonly task: string;
  readonly attempt: number;
  /** Set for an undo task: the work that it takes back. */
  readonly undoes?: Undoes;
  /** Aborts when the work is withdrawn, its time is up or the daemon stops. */
  readonly signal: AbortSignal;
  /** Adds items to the open multiple-instance task around this work, when it completes. */
  readonly more: (...items: unknown[]) => void;
  /** Throws, and so ends the work in a business error, which the task's `errors` route. */
  readonly fail: (code: string, message?: string) => never;
}

/** Does a task: gets the fields that it reads, and returns those that it writes. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- The schema gives each its types.
export type Handler<Input = any> = (
  input: Input,
  context: HandlerContext,
) => Output | Promise<Output>;
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- A task may write nothing.
export type Output = Fields | void;

/** By task name, which may be prefixed: `ship`, `order/ship` or `acme/order/ship`. */
export type Handlers = Record<string, Handler>;

/** The entries for `a/b/c`, from the least specific name to the most: `c`, `b/c` and `a/b/c`. */
export function entriesFor<T>(entries: Record<string, T>, fullName: string): T[] {
  const parts = fullName.split('/');
  const names = parts.map((_, index) => parts.slice(index).join('/')).reverse();
  return names.filter((name) => Object.hasOwn(entries, name)).map((name) => entries[name] as T);
}
