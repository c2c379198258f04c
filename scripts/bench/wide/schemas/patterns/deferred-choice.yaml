# Nine races between two organizations. The idle tasks are offered, and lose.
name: deferred-choice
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
places:
  p1: { next: [s1, idle1] }
  p2: { next: [s2, idle2] }
  p3: { next: [s3, idle3] }
  p4: { next: [s4, idle4] }
  p5: { next: [s5, idle5] }
  p6: { next: [s6, idle6] }
  p7: { next: [s7, idle7] }
  p8: { next: [s8, idle8] }
  p9: { next: [s9, idle9] }
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: p1 }
  s1: { role: b, reads: [v0], writes: [v1], next: p2 }
  idle1: { role: c, reads: [v0], writes: [v1], next: p2 }
  s2: { role: c, reads: [v1], writes: [v2], next: p3 }
  idle2: { role: a, reads: [v1], writes: [v2], next: p3 }
  s3: { role: a, reads: [v2], writes: [v3], next: p4 }
  idle3: { role: b, reads: [v2], writes: [v3], next: p4 }
  s4: { role: b, reads: [v3], writes: [v4], next: p5 }
  idle4: { role: c, reads: [v3], writes: [v4], next: p5 }
  s5: { role: c, reads: [v4], writes: [v5], next: p6 }
  idle5: { role: a, reads: [v4], writes: [v5], next: p6 }
  s6: { role: a, reads: [v5], writes: [v6], next: p7 }
  idle6: { role: b, reads: [v5], writes: [v6], next: p7 }
  s7: { role: b, reads: [v6], writes: [v7], next: p8 }
  idle7: { role: c, reads: [v6], writes: [v7], next: p8 }
  s8: { role: c, reads: [v7], writes: [v8], next: p9 }
  idle8: { role: a, reads: [v7], writes: [v8], next: p9 }
  s9: { role: a, reads: [v8], writes: [result] }
  idle9: { role: b, reads: [v8], writes: [result] }
