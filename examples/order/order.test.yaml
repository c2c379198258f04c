schema: order.yaml
scenarios:
  - name: an order within the budget is paid, packed and delivered
    input: { items: [{ sku: rosin, quantity: 2 }], address: Leith, budget: 20 }
    offered: [quote]
    steps:
      - { do: quote, output: { price: 18 }, then: [pay, pack] }
      - { do: pack, output: { parcel: { grams: 80 } }, then: [pay] }
      - { do: pay, with: { price: 18 }, output: { payment: t-1 }, then: [dispatch] }
      - { do: dispatch, then: [deliver] }
      - { do: deliver, with: { address: Leith }, output: { delivery: signed for }, then: [] }
    output: { outcome: signed for }
  - name: a quote over the budget is declined
    input: { items: [{ sku: rosin, quantity: 2 }], address: Leith, budget: 10 }
    offered: [quote]
    steps:
      - { do: quote, output: { price: 18 }, then: [] }
    output: { outcome: declined the quote of 18 }
