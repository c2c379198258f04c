# The instance ends by a stop, and must still not end before its items have arrived.
schema:
  name: more
  roles: [a, b]
  start: outer
  tasks:
    outer: { role: a, net: one, each: { in: '[1, 2]', as: item, open: true } }
  nets:
    one:
      start: fork
      tasks:
        fork: { work: false, next: [first, second] }
        first: { role: a, cancels: net }
        second: { role: b, cancels: net }
