# `inner` does not wait for a next round, which `outer` cannot begin without it.
schema:
  name: nested
  roles: [a, b]
  data: { mode: {}, choice: {} }
  input: [mode]
  start: fork
  places: { end: {} }
  tasks:
    fork: { role: a, next: [pick, side] }
    pick: { role: a, reads: [mode], split: or, next: [{ to: left, when: mode == 0 }, right] }
    left: { role: b, next: inner }
    right: { role: b, next: inner }
    inner: { role: a, join: or, next: outer }
    side: { role: b, next: outer }
    outer:
      {
        role: a,
        join: or,
        writes: [choice],
        split: xor,
        next: [{ to: fork, when: choice == 0 }, end],
      }
