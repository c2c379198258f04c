/** The workloads, written once for every engine. */

export const ORGS = ['a', 'b', 'c'] as const;
export type Org = (typeof ORGS)[number];

/** Numbered steps, in stages that run one after another. The steps of a stage run in parallel. */
export const WORKLOADS = {
  chain10: [[0], [1], [2], [3], [4], [5], [6], [7], [8], [9]],
  fan8: [[0], [1, 2, 3, 4, 5, 6, 7, 8], [9]],
};
export type Workload = keyof typeof WORKLOADS;

/** What every step takes and gives: about 200 bytes of JSON. */
export interface Parcel {
  id: number;
  org: string;
  step: number;
  /** Covers every step so far and who did it, so that a wrong route gives a wrong result. */
  digest: number;
  pad: string;
}

const PAD = 'x'.repeat(140);
const PRIME = 1_000_000_007;

export function ownerOf(step: number): Org {
  return ORGS[step % ORGS.length] as Org;
}

export function caseInput(id: number): Parcel {
  return { id, org: '-', step: -1, digest: id, pad: PAD };
}

export function perform(org: string, step: number, { id, digest, pad }: Parcel): Parcel {
  return {
    id,
    org,
    step,
    digest: (digest * 31 + org.charCodeAt(0) * 101 + step) % PRIME,
    pad,
  };
}

/** Makes one input of a stage's outputs, which must be in the order of their steps. */
export function merge(parcels: Parcel[]): Parcel {
  const digest = parcels.reduce((sum, parcel) => (sum * 37 + parcel.digest) % PRIME, 0);
  return { ...(parcels[0] as Parcel), digest };
}

export function expectedResult(workload: Workload, input: Parcel): Parcel {
  return resultOfStages(WORKLOADS[workload], input);
}

export function resultOfStages(
  stages: number[][],
  input: Parcel,
  owner: (step: number) => string = ownerOf,
): Parcel {
  return stages.reduce(
    (parcel, stage) => merge(stage.map((step) => perform(owner(step), step, parcel))),
    input,
  );
}
