# A chain in which every task has a deadline, and meets it.
name: deadlines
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
  s0: { role: a, reads: [value], writes: [v0], deadline: { after: P1D, next: idle }, next: s1 }
  s1: { role: b, reads: [v0], writes: [v1], deadline: { after: P1D, next: idle }, next: s2 }
  s2: { role: c, reads: [v1], writes: [v2], deadline: { after: P1D, next: idle }, next: s3 }
  s3: { role: a, reads: [v2], writes: [v3], deadline: { after: P1D, next: idle }, next: s4 }
  s4: { role: b, reads: [v3], writes: [v4], deadline: { after: P1D, next: idle }, next: s5 }
  s5: { role: c, reads: [v4], writes: [v5], deadline: { after: P1D, next: idle }, next: s6 }
  s6: { role: a, reads: [v5], writes: [v6], deadline: { after: P1D, next: idle }, next: s7 }
  s7: { role: b, reads: [v6], writes: [v7], deadline: { after: P1D, next: idle }, next: s8 }
  s8: { role: c, reads: [v7], writes: [v8], deadline: { after: P1D, next: idle }, next: s9 }
  s9: { role: a, reads: [v8], writes: [result], deadline: { after: P1D, next: idle } }
  idle: { role: a }
