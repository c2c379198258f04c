/**
 * The handlers of the wide studies. A task's name is its kind and its step.
 *
 * - `s3` works as in chain10.yaml, on all the parcels that it is given.
 * - `grow3` does the same as an instance, and the first adds three more.
 * - `hop3` reads and writes `value`.
 * - `note3` writes nothing.
 *
 * Tasks of any other name, such as `idle3`, stay on offer.
 */
import { basename } from 'node:path';
import type { Fields } from '../../../src/api/types.js';
import type { Handler, HandlerContext } from '../../../src/api/handlers.js';
import { doStep } from './tutti-tasks.js';
import { type Parcel, perform } from './workload.js';

const LAST_STEP = 20;
const ADDED = 'added';

const org = basename(process.env.TUTTI_DIR ?? '');
let runs = 0;

function work(step: number, input: Fields): Fields {
  return doStep(org, step, Object.values(input).flat() as Parcel[]);
}

function grow(step: number, input: Fields, { more }: HandlerContext): Fields {
  const item = input.item as Parcel;
  if (item.org !== ADDED) more(...Array.from({ length: 3 }, () => ({ ...item, org: ADDED })));
  return work(step, input);
}

function hop(step: number, { value }: Fields): Fields {
  return { value: perform(org, step, value as Parcel) };
}

const handlers: Record<string, Handler<Fields>> = {
  [`tally-${org}`]: ({ total }) => ({ total: Number(total) + runs }),
};
for (const [kind, handle] of Object.entries({ s: work, grow, hop, note: () => ({}) })) {
  for (let step = 0; step <= LAST_STEP; step++) {
    handlers[`${kind}${step}`] = (input, context) => {
      runs++;
      return handle(step, input, context);
    };
  }
}

export default handlers;
