import type { CaseStatus, StartRequest, Status } from '../../../src/api/types.js';
import type { LocalCluster } from '../../../src/cli/local-cluster.js';
import { endpointOf } from '../engines/tutti.js';
import { type Cases, LoadGenerator } from '../load.js';
import { post } from '../programs/http.js';
import { caseInput, type Parcel } from '../programs/workload.js';
import { INITIATOR, pidsOf } from './cluster.js';
import { retrying } from './retrying.js';
import type { Schema } from './schemas.js';

/** Enough cases in flight to keep three daemons busy. */
export const FULL_LOAD = 256;

const WAIT_MS = 120_000;

/** What is checked of a case. Its `result` is its only output. */
export interface Outcome {
  status: Status;
  result?: unknown;
}

export interface CaseOptions {
  input?: Cases['input'];
  key?: (id: number) => string;
  waitMs?: number;
}

export function outcomeOf({ status, output }: CaseStatus): Outcome {
  return output ? { status, result: Object.values(output)[0] } : { status };
}

export function casesOf(cluster: LocalCluster, schema: Schema, options: CaseOptions = {}): Cases {
  const { input = caseInput, key, waitMs = WAIT_MS } = options;
  const initiator = endpointOf(cluster.member(INITIATOR));
  const submit = async (value: Parcel): Promise<Outcome> => {
    const request: StartRequest = {
      schema: schema.name,
      input: { value },
      key: key?.(value.id),
      waitMs,
    };
    return outcomeOf(await retrying(() => post<CaseStatus>(initiator, '/v1/cases', request)));
  };
  return { input, submit, expected: schema.expected };
}

/** Publishes a schema, and gives a generator of its cases. */
export async function deploy(
  cluster: LocalCluster,
  schema: Schema,
  options: CaseOptions & { bind?: Record<string, string> } = {},
): Promise<LoadGenerator> {
  await cluster.publish(INITIATOR, schema.source, options.bind);
  return new LoadGenerator(casesOf(cluster, schema, options), pidsOf(cluster));
}
