# Two branches meet without waiting, so all that follows runs twice.
name: multi-merge
roles: [a, b, c]
data: { value: {}, v0: {}, v1: {}, v2: {} }
input: [value]
output: [v1]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: [s1, s2] }
  s1: { role: b, reads: [v0], writes: [v1], next: note3 }
  s2: { role: c, reads: [v0], writes: [v2], next: note3 }
  note3: { role: a, reads: [v1, v2], join: xor, next: note4 }
  note4: { role: b, reads: [v1, v2], next: note5 }
  note5: { role: c, reads: [v1, v2] }
