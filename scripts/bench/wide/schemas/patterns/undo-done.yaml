# Five tasks, the last of which fails the case, and their five undos.
name: undo-done
roles: [a, b, c]
data: { value: {}, v0: {}, v1: {}, v2: {}, v3: {}, v4: {} }
input: [value]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], undo: note0, next: s1 }
  s1: { role: b, reads: [v0], writes: [v1], undo: note1, next: s2 }
  s2: { role: c, reads: [v1], writes: [v2], undo: note2, next: s3 }
  s3: { role: a, reads: [v2], writes: [v3], undo: note3, next: s4 }
  s4: { role: b, reads: [v3], writes: [v4], undo: note4, fails: UNDONE }
  note0: { role: a, reads: [v0] }
  note1: { role: b, reads: [v1] }
  note2: { role: c, reads: [v2] }
  note3: { role: a, reads: [v3] }
  note4: { role: b, reads: [v4] }
