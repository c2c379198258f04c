/** Runs in Temporal's sandbox. The host's steps are local activities, which skip the queue. */
// @ts-expect-error The SDK is absent until the bundler finds it among the rivals.
import * as untypedSdk from '@temporalio/workflow';
import { HOST_ORG, runCase, type StepCall } from './hosting.js';
import { ownerOf, type Parcel, type Workload } from './workload.js';

export interface Activities {
  step(call: StepCall): Promise<Parcel>;
}

const sdk = untypedSdk as Record<
  'proxyActivities' | 'proxyLocalActivities',
  (options: object) => Activities
>;
const LIMITS = { startToCloseTimeout: '2 minutes' };

function dispatch(call: StepCall): Promise<Parcel> {
  const owner = ownerOf(call.step);
  if (owner === HOST_ORG) return sdk.proxyLocalActivities(LIMITS).step(call);
  return sdk.proxyActivities({ ...LIMITS, taskQueue: owner }).step(call);
}

export function run(workload: Workload, input: Parcel): Promise<Parcel> {
  return runCase(workload, input, (calls) => Promise.all(calls.map(dispatch)));
}
