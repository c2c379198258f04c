# The same as waiting.yaml under other names, for filters that match few cases.
name: rare
roles: [a]
data: { value: {} }
input: [value]
start: open
places:
  open: { next: [inspect, expire] }
tasks:
  inspect: { role: a, reads: [value] }
  expire: { role: a, after: P30D }
