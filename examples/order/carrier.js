import { setTimeout as sleep } from 'node:timers/promises';

/** @type {import('tutti').Handlers} */
export default {
  async deliver({ parcel, address }, { signal }) {
    await sleep(1000, undefined, { signal });
    return { delivery: `delivered ${parcel.grams} g to ${address}` };
  },
};
