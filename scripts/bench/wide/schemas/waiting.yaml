# A case that waits with work on offer and a timer running.
name: waiting
roles: [a]
data: { value: {} }
input: [value]
start: open
places:
  open: { next: [approve, expire] }
tasks:
  approve: { role: a, reads: [value] }
  expire: { role: a, after: P30D }
