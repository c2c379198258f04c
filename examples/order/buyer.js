/** @type {import('tutti').Handlers} */
export default {
  // A bank would take the work id as its idempotency key, so that a retry cannot pay twice.
  pay: async ({ price }, { id }) => ({ payment: `transfer ${id.slice(-8)} of ${price}` }),
};
