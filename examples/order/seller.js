const catalogue = {
  'cello-strings': { price: 62, grams: 90 },
  rosin: { price: 9, grams: 40 },
};

function total(items, property) {
  return items.reduce((sum, { sku, quantity }) => sum + catalogue[sku][property] * quantity, 0);
}

/** @type {import('tutti').Handlers} */
export default {
  quote: async ({ items }) => ({ price: total(items, 'price') }),
  pack: async ({ items }) => ({ parcel: { boxes: 1, grams: total(items, 'grams') } }),
  // Releasing the parcel writes no field.
  dispatch: async () => ({}),
};
