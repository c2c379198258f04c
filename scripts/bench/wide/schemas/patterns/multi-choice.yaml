# Three times, two of three branches are taken, and a matched OR-join waits for them.
name: multi-choice
roles: [a, b, c]
data:
  value: {}
  v0: {}
  v1: {}
  v2: {}
  v3: {}
  v4: {}
  v5: {}
  v6: {}
  v7: {}
  v8: {}
  result: {}
input: [value]
output: [result]
start: s0
tasks:
  s0:
    role: a
    reads: [value]
    writes: [v0]
    split: or
    next: [{ to: s1, when: v0.id > 0 }, { to: s2, when: v0.id > 0 }, idle0]
  s1: { role: b, reads: [v0], writes: [v1], next: s3 }
  s2: { role: c, reads: [v0], writes: [v2], next: s3 }
  idle0: { role: b, next: s3 }
  s3:
    role: a
    reads: [v1, v2]
    writes: [v3]
    join: or
    split: or
    next: [{ to: s4, when: v3.id > 0 }, { to: s5, when: v3.id > 0 }, idle3]
  s4: { role: b, reads: [v3], writes: [v4], next: s6 }
  s5: { role: c, reads: [v3], writes: [v5], next: s6 }
  idle3: { role: b, next: s6 }
  s6:
    role: a
    reads: [v4, v5]
    writes: [v6]
    join: or
    split: or
    next: [{ to: s7, when: v6.id > 0 }, { to: s8, when: v6.id > 0 }, idle6]
  s7: { role: b, reads: [v6], writes: [v7], next: s9 }
  s8: { role: c, reads: [v6], writes: [v8], next: s9 }
  idle6: { role: b, next: s9 }
  s9: { role: a, reads: [v7, v8], writes: [result], join: or }
