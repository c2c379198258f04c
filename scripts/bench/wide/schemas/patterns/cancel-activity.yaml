# Nine tasks that each withdraw a task of another organization.
name: cancel-activity
roles: [a, b, c]
data:
  value: {}
  v0: {}
  v1: {}
  v2: {}
  v3: {}
  v4: {}
  v5: {}
  v6: {}
  v7: {}
  v8: {}
  result: {}
input: [value]
output: [result]
start: s0
tasks:
  s0: { role: a, reads: [value], writes: [v0], next: [s1, idle1] }
  s1: { role: b, reads: [v0], writes: [v1], cancels: [idle1], next: [s2, idle2] }
  idle1: { role: c }
  s2: { role: c, reads: [v1], writes: [v2], cancels: [idle2], next: [s3, idle3] }
  idle2: { role: a }
  s3: { role: a, reads: [v2], writes: [v3], cancels: [idle3], next: [s4, idle4] }
  idle3: { role: b }
  s4: { role: b, reads: [v3], writes: [v4], cancels: [idle4], next: [s5, idle5] }
  idle4: { role: c }
  s5: { role: c, reads: [v4], writes: [v5], cancels: [idle5], next: [s6, idle6] }
  idle5: { role: a }
  s6: { role: a, reads: [v5], writes: [v6], cancels: [idle6], next: [s7, idle7] }
  idle6: { role: b }
  s7: { role: b, reads: [v6], writes: [v7], cancels: [idle7], next: [s8, idle8] }
  idle7: { role: c }
  s8: { role: c, reads: [v7], writes: [v8], cancels: [idle8], next: [s9, idle9] }
  idle8: { role: a }
  s9: { role: a, reads: [v8], writes: [result], cancels: [idle9] }
  idle9: { role: b }
