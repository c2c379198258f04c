# Three times, the first of two branches goes on. They write nothing, so either may win.
name: discriminator
roles: [a, b, c]
data: { value: {}, v0: {}, v3: {}, v6: {}, result: {} }
input: [value]
output: [result]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: [note1, note2] }
  note1: { role: b, reads: [v0], next: s3 }
  note2: { role: c, reads: [v0], next: s3 }
  s3: { role: a, reads: [v0], writes: [v3], join: 1, next: [note4, note5] }
  note4: { role: b, reads: [v3], next: s6 }
  note5: { role: c, reads: [v3], next: s6 }
  s6: { role: a, reads: [v3], writes: [v6], join: 1, next: [note7, note8] }
  note7: { role: b, reads: [v6], next: s9 }
  note8: { role: c, reads: [v6], next: s9 }
  s9: { role: a, reads: [v6], writes: [result], join: 1 }
