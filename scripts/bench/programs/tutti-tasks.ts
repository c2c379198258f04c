import type { Fields } from '../../../src/api/types.js';
import { merge, type Parcel, perform } from './workload.js';

const LAST_STEP = 9;

export const TASKS = Array.from({ length: LAST_STEP + 1 }, (_, step) => `s${step}`);

/** Does a task of chain10.yaml or fan8.yaml. */
export function doTask(org: string, task: string, input: Fields): Fields {
  const step = TASKS.indexOf(task);
  const parcels = (Object.values(input) as Parcel[]).sort((a, b) => a.step - b.step);
  return { [step === LAST_STEP ? 'result' : `v${step}`]: perform(org, step, merge(parcels)) };
}
