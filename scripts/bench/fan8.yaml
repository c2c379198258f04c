# The fan8 workload of programs/workload.ts, as a schema.
name: fan8
roles: [a, b, c]
data: { value: {}, v0: {}, v1: {}, v2: {}, v3: {}, v4: {}, v5: {}, v6: {}, v7: {}, v8: {}, result: {} }
input: [value]
output: [result]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: [s1, s2, s3, s4, s5, s6, s7, s8] }
  s1: { role: b, reads: [v0], writes: [v1], next: s9 }
  s2: { role: c, reads: [v0], writes: [v2], next: s9 }
  s3: { role: a, reads: [v0], writes: [v3], next: s9 }
  s4: { role: b, reads: [v0], writes: [v4], next: s9 }
  s5: { role: c, reads: [v0], writes: [v5], next: s9 }
  s6: { role: a, reads: [v0], writes: [v6], next: s9 }
  s7: { role: b, reads: [v0], writes: [v7], next: s9 }
  s8: { role: c, reads: [v0], writes: [v8], next: s9 }
  s9: { role: a, join: and, reads: [v1, v2, v3, v4, v5, v6, v7, v8], writes: [result] }
