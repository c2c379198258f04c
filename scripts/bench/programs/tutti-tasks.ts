import type { Fields } from '../../../src/api/types.js';
import { merge, type Parcel, perform } from './workload.js';

const LAST_STEP = 9;

export const TASKS = Array.from({ length: LAST_STEP + 1 }, (_, step) => `s${step}`);

/** Does a task of chain10.yaml or fan8.yaml. */
export function doTask(org: string, task: string, input: Fields): Fields {
  return doStep(org, TASKS.indexOf(task), Object.values(input) as Parcel[]);
}

export function doStep(org: string, step: number, parcels: Parcel[]): Fields {
  parcels.sort((a, b) => a.step - b.step);
  return { [step === LAST_STEP ? 'result' : `v${step}`]: perform(org, step, merge(parcels)) };
}
