import { inARow, readSchema, type Schema, through, workloadSchema } from './schemas.js';

/** A schema of about ten tasks, as many of which as possible use one construct. */
export interface Pattern extends Schema {
  /** As in docs/patterns.md. */
  numbers?: string;
  /** In each case: the runs of handlers, the timers that fire, and the offers that are withdrawn. */
  handled: number;
  timers?: number;
  withdrawn?: number;
}

const CHAIN = through(inARow(10));
const DIAMONDS = through([[0], [1, 2], [3], [4, 5], [6], [7, 8], [9]]);
const INSTANCES = through([[0], [1, 1, 1, 1], [3], [5, 5, 5, 5], [9]]);
const steps = (...row: number[]): Schema['expected'] => through(row.map((step) => [step]));

export const SEQUENCE: Pattern = { ...workloadSchema('chain10'), numbers: '1', handled: 10 };

export const PATTERNS = [
  pattern('parallel', DIAMONDS, { numbers: '2, 3' }),
  pattern('exclusive-choice', CHAIN, { numbers: '4, 5' }),
  pattern('multi-choice', DIAMONDS, { numbers: '6, 7' }),
  pattern('unmatched-or-join', DIAMONDS, { numbers: '7' }),
  pattern('multi-merge', steps(0, 1), { numbers: '8', handled: 9 }),
  pattern('discriminator', steps(0, 3, 6, 9), { numbers: '9' }),
  pattern('cycle', steps(0, 1, 2, 3, 1, 2, 3, 1, 2, 3), { numbers: '10' }),
  pattern('implicit-termination', through(inARow(5)), { numbers: '11' }),
  pattern('unawaited-instances', steps(0, 9), { numbers: '12' }),
  pattern('instances', INSTANCES, { numbers: '13, 14', handled: 11 }),
  pattern('open-instances', INSTANCES, { numbers: '15', handled: 11 }),
  pattern('deferred-choice', CHAIN, { numbers: '16', withdrawn: 9 }),
  pattern('interleaved', DIAMONDS, { numbers: '17' }),
  pattern('milestone', CHAIN, { numbers: '18' }),
  pattern('cancel-activity', CHAIN, { numbers: '19', withdrawn: 9 }),
  pattern('cancel-case', () => ({ status: 'cancelled' }), { numbers: '20', withdrawn: 2 }),
  pattern('undo-carried', CHAIN),
  pattern('undo-done', () => ({ status: 'failed' })),
  pattern('timers', through(inARow(5)), { handled: 5, timers: 5 }),
  pattern('deadlines', CHAIN),
];

function pattern(name: string, expected: Schema['expected'], facts?: Partial<Pattern>): Pattern {
  return { name, source: readSchema(`patterns/${name}`), expected, handled: 10, ...facts };
}
