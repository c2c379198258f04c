# Twice one instance, which adds three more.
name: open-instances
roles: [a, b, c]
data: { value: {}, v0: {}, v1: { type: array }, v3: {}, v5: { type: array }, result: {} }
input: [value]
output: [result]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: grow1 }
  grow1: { role: b, each: { in: '[v0]', as: item, open: true }, writes: [v1], next: s3 }
  s3: { role: a, reads: [v1], writes: [v3], next: grow5 }
  grow5: { role: c, each: { in: '[v3]', as: item, open: true }, writes: [v5], next: s9 }
  s9: { role: a, reads: [v5], writes: [result] }
