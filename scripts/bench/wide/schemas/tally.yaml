# Adds up how many handlers the three daemons have run.
name: tally
roles: [a, b, c]
data: { total: { type: integer } }
input: [total]
output: [total]
start: tally-a
tasks:
  tally-a: { role: a, reads: [total], writes: [total], next: tally-b }
  tally-b: { role: b, reads: [total], writes: [total], next: tally-c }
  tally-c: { role: c, reads: [total], writes: [total] }
