# A chain in which every task has an undo, and none is needed.
name: undo-carried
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
  s0: { role: a, reads: [value], writes: [v0], undo: note0, next: s1 }
  s1: { role: b, reads: [v0], writes: [v1], undo: note1, next: s2 }
  s2: { role: c, reads: [v1], writes: [v2], undo: note2, next: s3 }
  s3: { role: a, reads: [v2], writes: [v3], undo: note3, next: s4 }
  s4: { role: b, reads: [v3], writes: [v4], undo: note4, next: s5 }
  s5: { role: c, reads: [v4], writes: [v5], undo: note5, next: s6 }
  s6: { role: a, reads: [v5], writes: [v6], undo: note6, next: s7 }
  s7: { role: b, reads: [v6], writes: [v7], undo: note7, next: s8 }
  s8: { role: c, reads: [v7], writes: [v8], undo: note8, next: s9 }
  s9: { role: a, reads: [v8], writes: [result], undo: note9 }
  note0: { role: a, reads: [v0] }
  note1: { role: b, reads: [v1] }
  note2: { role: c, reads: [v2] }
  note3: { role: a, reads: [v3] }
  note4: { role: b, reads: [v4] }
  note5: { role: c, reads: [v5] }
  note6: { role: a, reads: [v6] }
  note7: { role: b, reads: [v7] }
  note8: { role: c, reads: [v8] }
  note9: { role: a, reads: [result] }
