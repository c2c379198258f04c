# yaml-language-server: $schema=../../dist/schema/language.json
name: order
description: A buyer orders from a seller, and a carrier delivers.
roles: [buyer, seller, carrier]

data:
  items:
    type: array
    minItems: 1
    items:
      type: object
      required: [sku, quantity]
      properties: { sku: { type: string }, quantity: { type: integer, minimum: 1 } }
  address: { type: string } # goes straight to the carrier
  budget: { type: number } # never leaves the buyer
  price: { type: number } # the carrier never learns it
  payment: { type: string }
  parcel: { type: object }
  delivery: { type: string }
  outcome: { type: string }

input: [items, address, budget]
output: [outcome]
start: quote

tasks:
  quote: { role: seller, reads: [items], writes: [price], next: review }
  review:
    role: buyer
    work: false
    reads: [price, budget]
    split: xor
    next: [{ to: place-order, when: price <= budget }, decline]
  decline:
    role: buyer
    work: false
    reads: [price]
    set: { outcome: '"declined the quote of " + string(price)' }

  place-order: { work: false, next: [pay, pack] }
  pay: { role: buyer, reads: [price], writes: [payment], next: dispatch }
  pack: { role: seller, reads: [items], writes: [parcel], next: dispatch }
  dispatch: { role: seller, join: and, reads: [payment], next: deliver }
  deliver: { role: carrier, reads: [parcel, address], writes: [delivery], next: close }
  close: { role: buyer, work: false, reads: [delivery], set: { outcome: delivery } }
