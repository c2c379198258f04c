# Five branches, which each just end.
name: implicit-termination
roles: [a, b, c]
data: { value: {}, v0: {}, v1: {}, v2: {}, v3: {}, v4: {} }
input: [value]
output: [v4]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: [s1, note2] }
  note2: { role: c, reads: [v0] }
  s1: { role: b, reads: [v0], writes: [v1], next: [s2, note3] }
  note3: { role: a, reads: [v1] }
  s2: { role: c, reads: [v1], writes: [v2], next: [s3, note4] }
  note4: { role: b, reads: [v2] }
  s3: { role: a, reads: [v2], writes: [v3], next: [s4, note5] }
  note5: { role: c, reads: [v3] }
  s4: { role: b, reads: [v3], writes: [v4], next: note6 }
  note6: { role: a, reads: [v4] }
