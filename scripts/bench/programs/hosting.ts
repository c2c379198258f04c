/** In a rival, one organization hosts each case. Temporal bundles this, so it uses none of Node. */
import { merge, ORGS, type Parcel, type Workload, WORKLOADS } from './workload.js';

export const [HOST_ORG] = ORGS;

export interface StepCall {
  step: number;
  parcel: Parcel;
}

/** `runStage` does steps in parallel, and gives their outputs in the order of the calls. */
export async function runCase(
  workload: Workload,
  input: Parcel,
  runStage: (calls: StepCall[]) => Promise<Parcel[]>,
): Promise<Parcel> {
  let parcel = input;
  for (const stage of WORKLOADS[workload]) {
    parcel = merge(await runStage(stage.map((step) => ({ step, parcel }))));
  }
  return parcel;
}
