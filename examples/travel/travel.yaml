# yaml-language-server: $schema=../../dist/schema/language.json
name: travel
description: An agency books a flight, a room and a car, and takes them back if the trip falls through.
roles: [agency, airline, hotel, rental]

data:
  wishes: { type: array, minItems: 1, items: { type: string } } # in order of preference
  card: { type: string }
  city: { type: string }
  flight: { type: boolean }
  room: { type: boolean }
  car: { type: boolean }
  tickets: { type: string }

input: [wishes, card]
output: [tickets]
start: plan
cancel: { until: issue-tickets }

tasks:
  plan:
    role: agency
    work: false
    reads: [wishes]
    set: { city: 'wishes[runs("plan") - 1]' }
    next: [book-flight, book-room, book-car]

  book-flight: { role: airline, reads: [city], writes: [flight], undo: release-flight, next: gather }
  book-room: { role: hotel, reads: [city], writes: [room], undo: release-room, next: gather }
  book-car: { role: rental, reads: [city], writes: [car], undo: release-car, next: gather }
  gather:
    role: agency
    work: false
    join: and
    reads: [flight, room, car, wishes]
    split: xor
    next:
      - { to: pay, when: flight && room && car }
      - { to: call-customer, when: 'runs("plan") < size(wishes)' }
      - sold-out

  call-customer: { role: agency, reads: [city], undoes: [book-flight, book-room, book-car], next: plan }
  sold-out: { work: false, fails: SOLD_OUT }

  pay:
    role: agency
    reads: [card]
    errors: { DECLINED: give-up }
    deadline: { after: P1D, next: give-up }
    next: issue-tickets
  give-up: { work: false, cancels: case }
  issue-tickets: { role: airline, reads: [city], writes: [tickets], final: true }

  release-flight: { role: airline, reads: [city] }
  release-room: { role: hotel, reads: [city] }
  release-car: { role: rental, reads: [city] }
