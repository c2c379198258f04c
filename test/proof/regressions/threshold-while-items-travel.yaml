# An instance whose result was accepted is collected, even if its items are still on their way.
schema:
  name: threshold
  roles: [a, b]
  data: { x: {} }
  start: outer
  tasks:
    outer: { role: a, net: one, each: { in: '[1]', as: item, open: true } }
  nets:
    one:
      start: inner
      tasks:
        inner:
          { role: b, writes: [x], each: { in: '[1, 2, 3]', as: part, threshold: 1 }, next: check }
        check: { role: b, reads: [x] }
