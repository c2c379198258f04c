/** How tokens move in one run of a net. Markings are never changed in place. */
import type { Past } from './data.js';
import type { Task } from './net.js';

export interface Token {
  place: string;
  past: Past;
}

export interface Marking {
  tokens: Token[];
  /** Inputs without which an N-of-M join has started, and whose next token it will swallow. */
  debts: { task: string; place: string }[];
}

export function tokensIn({ tokens }: Marking, place: string): Token[] {
  return tokens.filter((token) => token.place === place);
}

/** Each set of tokens on which the task could start. An OR-join must also look ahead. */
export function bindings(marking: Marking, task: Task, join = task.join ?? 'xor'): Token[][] {
  const marked = task.inputs.map((place) => tokensIn(marking, place)).filter((it) => it.length > 0);
  if (marked.length === 0) return [];
  if (task.while !== undefined && tokensIn(marking, task.while).length === 0) return [];
  if (marking.debts.some((debt) => debt.task === task.name)) return [];
  const needed =
    typeof join === 'number' ? join : { xor: 1, and: task.inputs.length, or: marked.length }[join];
  return oneFromEach(marked, needed);
}

export function take(marking: Marking, task: Task, binding: Token[]): Marking {
  const isUnused = (place: string) => binding.every((token) => token.place !== place);
  const owed = typeof task.join === 'number' ? task.inputs.filter(isUnused) : [];
  return swallow({
    tokens: marking.tokens.filter((token) => !binding.includes(token)),
    debts: [...marking.debts, ...owed.map((place) => ({ task: task.name, place }))],
  });
}

export function put({ tokens, debts }: Marking, places: string[], past: Past): Marking {
  return swallow({ tokens: [...tokens, ...places.map((place) => ({ place, past }))], debts });
}

export function clear({ tokens, debts }: Marking, canceller: Task): Marking {
  return {
    tokens: tokens.filter(({ place }) => !canceller.clears.includes(place)),
    debts: debts.filter(({ place }) => !canceller.forgives.includes(place)),
  };
}

function swallow(marking: Marking): Marking {
  for (const debt of marking.debts) {
    const [payment] = tokensIn(marking, debt.place);
    if (!payment) continue;
    return swallow({
      tokens: marking.tokens.filter((token) => token !== payment),
      debts: marking.debts.filter((other) => other !== debt),
    });
  }
  return marking;
}

/** Every way to choose `count` of the groups, and one member of each. */
export function oneFromEach<T>(groups: T[][], count: number): T[][] {
  if (count === 0) return [[]];
  if (groups.length < count) return [];
  const [first, ...rest] = groups;
  const tails = oneFromEach(rest, count - 1);
  return [
    ...first.flatMap((head) => tails.map((tail) => [head, ...tail])),
    ...oneFromEach(rest, count),
  ];
}
