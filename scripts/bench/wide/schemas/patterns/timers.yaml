# Five tasks, each after a timer that fires.
name: timers
roles: [a, b, c]
data: { value: {}, v0: {}, v1: {}, v2: {}, v3: {}, v4: {} }
input: [value]
output: [v4]
start: timer0
tasks:
  timer0: { role: a, after: PT0.01S, next: s0 }
  s0: { role: a, reads: [value], writes: [v0], next: timer1 }
  timer1: { role: b, after: PT0.01S, next: s1 }
  s1: { role: b, reads: [v0], writes: [v1], next: timer2 }
  timer2: { role: c, after: PT0.01S, next: s2 }
  s2: { role: c, reads: [v1], writes: [v2], next: timer3 }
  timer3: { role: a, after: PT0.01S, next: s3 }
  s3: { role: a, reads: [v2], writes: [v3], next: timer4 }
  timer4: { role: b, after: PT0.01S, next: s4 }
  s4: { role: b, reads: [v3], writes: [v4] }
