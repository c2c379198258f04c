# Twice four instances, whose results are collected.
name: instances
roles: [a, b, c]
data: { value: {}, v0: {}, v1: { type: array }, v3: {}, v5: { type: array }, result: {} }
input: [value]
output: [result]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: s1 }
  s1: { role: b, each: { in: '[v0, v0, v0, v0]', as: item }, writes: [v1], next: s3 }
  s3: { role: a, reads: [v1], writes: [v3], next: s5 }
  s5: { role: c, each: { in: '[v3, v3, v3, v3]', as: item }, writes: [v5], next: s9 }
  s9: { role: a, reads: [v5], writes: [result] }
