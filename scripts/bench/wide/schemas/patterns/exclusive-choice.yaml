# Eight choices, each merged again. The guards always hold.
name: exclusive-choice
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
    split: xor
    next: [{ to: s1, when: v0.id > 0 }, idle1]
  s1: { role: b, reads: [v0], writes: [v1], split: xor, next: [{ to: s2, when: v1.id > 0 }, idle2] }
  idle1: { role: c, reads: [v0], writes: [v1], next: s2 }
  s2: { role: c, reads: [v1], writes: [v2], split: xor, next: [{ to: s3, when: v2.id > 0 }, idle3] }
  idle2: { role: a, reads: [v1], writes: [v2], next: s3 }
  s3: { role: a, reads: [v2], writes: [v3], split: xor, next: [{ to: s4, when: v3.id > 0 }, idle4] }
  idle3: { role: b, reads: [v2], writes: [v3], next: s4 }
  s4: { role: b, reads: [v3], writes: [v4], split: xor, next: [{ to: s5, when: v4.id > 0 }, idle5] }
  idle4: { role: c, reads: [v3], writes: [v4], next: s5 }
  s5: { role: c, reads: [v4], writes: [v5], split: xor, next: [{ to: s6, when: v5.id > 0 }, idle6] }
  idle5: { role: a, reads: [v4], writes: [v5], next: s6 }
  s6: { role: a, reads: [v5], writes: [v6], split: xor, next: [{ to: s7, when: v6.id > 0 }, idle7] }
  idle6: { role: b, reads: [v5], writes: [v6], next: s7 }
  s7: { role: b, reads: [v6], writes: [v7], split: xor, next: [{ to: s8, when: v7.id > 0 }, idle8] }
  idle7: { role: c, reads: [v6], writes: [v7], next: s8 }
  s8: { role: c, reads: [v7], writes: [v8], next: s9 }
  idle8: { role: a, reads: [v7], writes: [v8], next: s9 }
  s9: { role: a, reads: [v8], writes: [result] }
