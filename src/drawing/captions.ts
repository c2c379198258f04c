/** How the constructs of the language are put into words. */
import type { Node, Shape } from './model.js';

/** What is known of a task. A partition may hold only the doer's half, or only the manager's. */
export interface TaskFacts {
  name: string;
  role: string;
  work: boolean;
  join?: { kind: string | number; inputs: number };
  split: { kind: string; outputs: number };
  afterMs?: number | null;
  mutex?: string | null;
  ends?: string | null;
  fails?: string | null;
  final?: boolean;
  /** The names of the tasks whose work is undone before it is offered. */
  undoes?: string[];
  /** Its name, or true if only this much is known. */
  subnet?: string | boolean;
  each?: {
    in: string;
    as: string;
    threshold?: number | null;
    wait: boolean;
    open: boolean;
    sequential: boolean;
  } | null;
}

interface Timing {
  afterMs?: number | null;
  at?: string | null;
  everyMs?: number | null;
}

export function taskNode(facts: TaskFacts): Node {
  const { name, role, join, split, each } = facts;
  const joinKind =
    typeof join?.kind === 'number' ? `${join.kind} of ${join.inputs}` : join?.kind.toUpperCase();
  const isPlainSplit = split.kind === 'and' && split.outputs < 2;
  return {
    id: name,
    shape: shapeOf(facts),
    name,
    role,
    join: join && join.inputs > 1 ? `${String(joinKind)} join` : undefined,
    split: isPlainSplit ? undefined : `${split.kind.toUpperCase()} split`,
    notes: notesOn(facts),
    multiple: Boolean(each),
  };
}

function shapeOf({ work, afterMs, subnet }: TaskFacts): Shape {
  if (subnet) return 'subnet';
  if (typeof afterMs === 'number') return 'timer';
  return work ? 'work' : 'step';
}

function notesOn(facts: TaskFacts): string[] {
  const { afterMs, mutex, subnet, each, final, undoes = [] } = facts;
  return [
    undoes.length > 0 && `first undoes ${undoes.join(', ')}`,
    typeof afterMs === 'number' && `after ${describeDuration(afterMs)}`,
    typeof subnet === 'string' && `runs subnet ${subnet}`,
    each && `each ${each.as} in ${each.in}`,
    each?.sequential && 'one at a time',
    each?.threshold && `goes on after ${each.threshold}`,
    each?.wait === false && 'does not wait',
    each?.open && 'more may be added',
    mutex && `mutex ${mutex}`,
    final && 'final: no undo after this',
    endingOf(facts),
  ].filter((note) => typeof note === 'string');
}

function endingOf({ ends, fails }: TaskFacts): string | undefined {
  if (fails) return `fails the case: ${fails}`;
  if (ends) return ends === 'case' ? 'cancels the case' : 'ends this net';
  return undefined;
}

/** When a deadline or a reminder comes. */
export function dueLabels({ afterMs, at, everyMs }: Timing): string[] {
  return [
    typeof afterMs === 'number' && `after ${describeDuration(afterMs)}`,
    at ? `at ${at}` : undefined,
    typeof everyMs === 'number' && `every ${describeDuration(everyMs)}`,
  ].filter((label) => typeof label === 'string');
}

/** A label for each branch, from its guard. Under `xor` the first true guard wins, so order shows. */
export function branchLabels(split: string, guards: (string | undefined)[]): string[][] {
  const isRanked = split === 'xor' && guards.filter(Boolean).length > 1;
  let rank = 0;
  return guards.map((guard) => {
    if (guard) return [isRanked ? `(${++rank}) ${guard}` : guard];
    return guards.some(Boolean) ? ['otherwise'] : [];
  });
}

export const REGION_CAPTION = 'managed by';

const UNITS_MS = { d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000, ms: 1 };

export function describeDuration(ms: number): string {
  const parts = [];
  let rest = Math.round(ms);
  for (const [unit, size] of Object.entries(UNITS_MS)) {
    if (rest >= size) parts.push(`${Math.floor(rest / size)} ${unit}`);
    rest %= size;
  }
  return parts.join(' ') || '0 s';
}

/** One line, without characters that XML forbids or that would reorder the text around them. */
export function printable(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]/gu, '\ufffd');
}
