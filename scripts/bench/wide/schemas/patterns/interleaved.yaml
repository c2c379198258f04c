# Three times, two tasks at two organizations take turns.
name: interleaved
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
  s1: { role: b, reads: [v0], writes: [v1], mutex: m0, next: s3 }
  s2: { role: c, reads: [v0], writes: [v2], mutex: m0, next: s3 }
  s3: { role: a, reads: [v1, v2], writes: [v3], join: and, next: [s4, s5] }
  s4: { role: b, reads: [v3], writes: [v4], mutex: m3, next: s6 }
  s5: { role: c, reads: [v3], writes: [v5], mutex: m3, next: s6 }
  s6: { role: a, reads: [v4, v5], writes: [v6], join: and, next: [s7, s8] }
  s7: { role: b, reads: [v6], writes: [v7], mutex: m6, next: s9 }
  s8: { role: c, reads: [v6], writes: [v8], mutex: m6, next: s9 }
  s9: { role: a, reads: [v7, v8], writes: [result], join: and }
