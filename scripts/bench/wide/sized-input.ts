import { randomBytes } from 'node:crypto';
import type { Cases } from '../load.js';
import { caseInput } from '../programs/workload.js';

export const SIZES = { '200 B': 200, '20 kB': 20_000, '1 MB': 1_000_000 };
export type Size = keyof typeof SIZES;

const POOL_BYTES = 12_000_000;
const UNPADDED_BYTES = JSON.stringify({ ...caseInput(1), pad: '' }).length;

/** Parcels padded with random base64. An id gives the same one again, so none need be kept. */
export function inputOfSize(size: Size): Cases['input'] {
  const pool = randomBytes(POOL_BYTES).toString('base64');
  const length = SIZES[size] - UNPADDED_BYTES;
  return (id) => {
    const offset = (id * length) % (pool.length - length);
    return { ...caseInput(id), pad: pool.slice(offset, offset + length) };
  };
}
