schema:
  name: combinations
  roles: [a, b, c]
  data:
    lots: { type: array }
    bids: { type: array, items: { type: number } }
    note: { type: string }
  input: [lots]
  output: [bids, note]
  start: open
  places:
    choice: { next: [auction, sell-privately] }
  tasks:
    open: { role: a, next: [choice, watch] }
    auction: { role: b, each: { in: lots, as: lot, sequential: true }, writes: [bids], next: settle }
    sell-privately: { role: c, next: settle }
    settle: { role: b, net: paperwork, writes: [note] }
    watch: { role: a, cancels: [settle], next: inform }
    inform: { role: c }
  nets:
    paperwork:
      start: fork
      tasks:
        fork: { work: false, next: [draft, audit, waive] }
        draft: { role: c, writes: [note] }
        audit: { role: a }
        waive: { role: b, cancels: net }
scenarios:
  - name: instances run one at a time, and the first claim of one wins the choice
    input: { lots: [vase, clock] }
    steps:
      - { do: open, then: [auction, sell-privately, watch] }
      - { do: auction, with: { lot: vase }, output: { bids: 5 }, then: [auction, watch] }
      - { do: auction, with: { lot: clock }, output: { bids: 7 }, then: [draft, audit, waive, watch] }
      - { do: draft, output: { note: filed }, then: [audit, waive, watch] }
      - { claim: audit, then: [waive, watch] }
      - { do: waive, then: [watch] }
      - { late: audit }
      - { do: watch, then: [inform] }
      - { do: inform, then: [] }
    output: { bids: [5, 7], note: filed }
  - name: a rival withdraws the instances, and a cancellation a whole subnet
    input: { lots: [vase, clock] }
    steps:
      - { do: open }
      - { do: sell-privately, then: [draft, audit, waive, watch] }
      - { claim: draft }
      - { do: watch, then: [inform] }
      - { late: draft, output: { note: too late } }
      - { do: inform, then: [] }
    output: { bids: null, note: null }
