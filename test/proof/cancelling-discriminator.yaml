# Random schemas seldom show a debt that outlives its round, or a subnet that is slow to stop.
schema:
  name: discriminator
  roles: [a, b, c]
  data: { choice: {} }
  start: fork
  places: { end: {} }
  tasks:
    fork: { role: a, next: [fast, slow] }
    fast: { role: a, next: decide }
    slow: { role: c, each: { in: '[1, 2, 3, 4, 5]', as: item }, next: decide }
    decide: { role: a, work: false, join: 1, cancels: [fast, slow], next: review }
    review: { role: b, writes: [choice], split: xor, next: [{ to: end, when: choice == 0 }, fork] }
