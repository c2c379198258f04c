# A chain whose last task cancels the case, while both partners have work on offer.
name: cancel-case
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
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: [s1, idle1, idle2] }
  s1: { role: b, reads: [v0], writes: [v1], next: s2 }
  s2: { role: c, reads: [v1], writes: [v2], next: s3 }
  s3: { role: a, reads: [v2], writes: [v3], next: s4 }
  s4: { role: b, reads: [v3], writes: [v4], next: s5 }
  s5: { role: c, reads: [v4], writes: [v5], next: s6 }
  s6: { role: a, reads: [v5], writes: [v6], next: s7 }
  s7: { role: b, reads: [v6], writes: [v7], next: s8 }
  s8: { role: c, reads: [v7], writes: [v8], next: s9 }
  s9: { role: a, reads: [v8], writes: [result], cancels: case }
  idle1: { role: b }
  idle2: { role: c }
