# The manager that takes the items has no part in the net from which they come.
schema:
  name: more
  roles: [a, b]
  start: outer
  tasks:
    outer: { role: a, net: one, each: { in: '[1]', as: item, open: true } }
  nets:
    one:
      start: inner
      tasks:
        inner: { role: b, each: { in: '[1, 2]', as: part } }
