# The join has one open offer at a time, also where nothing competes for its tokens.
schema:
  name: twice
  roles: [a, b]
  start: fork
  tasks:
    fork: { role: a, next: [one, two] }
    one: { work: false, next: split }
    two: { work: false, next: split }
    split: { work: false, join: xor, next: [left, right] }
    left: { work: false, next: meet }
    right: { work: false, next: meet }
    meet: { role: b, join: 1 }
