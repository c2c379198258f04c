# No token leads from `early` to `late`, but the cancellation orders them, though `early` has more steps behind it.
schema:
  name: order
  roles: [a, b, c]
  data: { x: {} }
  output: [x]
  start: fork
  tasks:
    fork: { role: a, next: [one, wait] }
    one: { role: b, work: false, next: two }
    two: { role: b, work: false, next: three }
    three: { role: b, work: false, next: early }
    early: { role: b, writes: [x] }
    wait: { role: c, next: stop }
    stop: { role: c, cancels: [one, two, three, early], next: late }
    late: { role: a, writes: [x] }
