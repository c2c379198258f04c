import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, TuttiError } from '../api/errors.js';
import type { Fields, Undoes } from '../api/types.js';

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

export async function loadHandlers(file: string): Promise<Handlers> {
  let exported: unknown;
  try {
    exported = ((await import(pathToFileURL(resolve(file)).href)) as { default?: unknown }).default;
  } catch (error) {
    throw new TuttiError('bad_request', `Cannot load the handlers in ${file}: ${messageOf(error)}`);
  }
  if (typeof exported !== 'object' || exported === null) {
    const example = 'export default { ship: async (input) => ({ ... }) }';
    throw new TuttiError('bad_request', `${file} must map task names to functions: ${example}`);
  }
  for (const [name, handler] of Object.entries(exported)) {
    if (typeof handler === 'function') continue;
    throw new TuttiError('bad_request', `In ${file}, the handler for "${name}" is not a function.`);
  }
  return exported as Handlers;
}
