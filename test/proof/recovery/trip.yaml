# Has every reason for an undo, for the mutants to get wrong.
schema:
  name: trip
  roles: [a, b, c]
  data: { u: {} }
  start: plan
  tasks:
    plan: { work: false, next: [hotel, flight] }
    hotel: { role: b, writes: [u], undo: undo-hotel, next: pay }
    flight: { role: c, undo: undo-flight, next: rebook }
    rebook: { role: a, undoes: [flight], next: pay }
    pay: { role: a, join: and, reads: [u], next: issue }
    issue: { role: c, final: true, next: travel }
    travel: { role: a, fails: MISSED }
    undo-hotel: { role: b }
    undo-flight: { role: b }
