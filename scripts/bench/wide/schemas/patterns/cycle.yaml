# Three rounds of three tasks.
name: cycle
roles: [a, b, c]
data: { value: {} }
input: [value]
output: [value]
start: hop0
places:
  done: {}
tasks:
  hop0: { role: a, reads: [value], writes: [value], next: hop1 }
  hop1: { role: b, reads: [value], writes: [value], next: hop2 }
  hop2: { role: c, reads: [value], writes: [value], next: hop3 }
  hop3:
    role: a
    reads: [value]
    writes: [value]
    split: xor
    next: [{ to: hop1, when: runs("hop3") < 3 }, done]
