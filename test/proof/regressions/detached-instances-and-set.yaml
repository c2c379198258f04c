# Instances read the data as their task found it, also when they outlive its `set`.
schema:
  name: detached
  roles: [a, b]
  data: { x: {} }
  input: [x]
  start: notify
  tasks:
    notify:
      { role: b, reads: [x], each: { in: '[1, 2]', as: item, wait: false }, set: { x: '[x, x]' } }
