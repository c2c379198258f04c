# Twice four instances, for which the flow does not wait.
name: unawaited-instances
roles: [a, b, c]
data: { value: {}, v0: {}, result: {} }
input: [value]
output: [result]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: note1 }
  note1: { role: b, each: { in: '[v0, v0, v0, v0]', as: item, wait: false }, next: note2 }
  note2: { role: c, each: { in: '[v0, v0, v0, v0]', as: item, wait: false }, next: s9 }
  s9: { role: a, reads: [v0], writes: [result] }
