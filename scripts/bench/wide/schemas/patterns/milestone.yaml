# Four tasks that each need a token in a place, which the task after them takes.
name: milestone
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
  p1: { next: [s2] }
  p3: { next: [s4] }
  p5: { next: [s6] }
  p7: { next: [s8] }
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: [s1, p1] }
  s1: { role: b, reads: [v0], writes: [v1], while: p1, next: s2 }
  s2: { role: c, reads: [v1], writes: [v2], join: and, next: [s3, p3] }
  s3: { role: a, reads: [v2], writes: [v3], while: p3, next: s4 }
  s4: { role: b, reads: [v3], writes: [v4], join: and, next: [s5, p5] }
  s5: { role: c, reads: [v4], writes: [v5], while: p5, next: s6 }
  s6: { role: a, reads: [v5], writes: [v6], join: and, next: [s7, p7] }
  s7: { role: b, reads: [v6], writes: [v7], while: p7, next: s8 }
  s8: { role: c, reads: [v7], writes: [v8], join: and, next: s9 }
  s9: { role: a, reads: [v8], writes: [result] }
