# Three OR-joins that no split can tell what to expect, since a branch may leave on the way.
name: unmatched-or-join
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
  s0: { role: a, reads: [value], writes: [v0], next: [s1, s2] }
  s1: { role: b, reads: [v0], writes: [v1], next: s3 }
  s2: { role: c, reads: [v0], writes: [v2], split: xor, next: [{ to: s3, when: v2.id > 0 }, idle2] }
  idle2: { role: b }
  s3: { role: a, reads: [v1, v2], writes: [v3], join: or, next: [s4, s5] }
  s4: { role: b, reads: [v3], writes: [v4], next: s6 }
  s5: { role: c, reads: [v3], writes: [v5], split: xor, next: [{ to: s6, when: v5.id > 0 }, idle5] }
  idle5: { role: b }
  s6: { role: a, reads: [v4, v5], writes: [v6], join: or, next: [s7, s8] }
  s7: { role: b, reads: [v6], writes: [v7], next: s9 }
  s8: { role: c, reads: [v6], writes: [v8], split: xor, next: [{ to: s9, when: v8.id > 0 }, idle8] }
  idle8: { role: b }
  s9: { role: a, reads: [v7, v8], writes: [result], join: or }
