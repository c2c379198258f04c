import type { Region, Token, Transition } from '#proto';
import type { Plan } from '../plan.js';
import { hasStarted } from './region.js';

/** The tokens with which a task's join is satisfied, chosen from those given, oldest first. */
export function satisfy(
  plan: Plan,
  region: Region,
  transition: Transition,
  available: Token[],
): Token[] | undefined {
  const { id, join, inputs, quorum } = transition;
  if (join === 'and' && available.length < inputs.length) return undefined;
  const waiting = oldestOnEachInput(inputs, available);
  if (waiting.length === 0) return undefined;

  switch (join) {
    case 'and':
      return waiting.length === inputs.length ? waiting : undefined;
    case 'matched':
      return waiting.length === waiting[0]?.expects.at(-1) ? waiting : undefined;
    case 'quorum': {
      const isResetting = region.debts.some(({ task }) => task === id);
      const needed = quorum ?? 1;
      return !isResetting && waiting.length >= needed ? waiting.slice(0, needed) : undefined;
    }
    case 'or':
      return nothingMoreCanArrive(plan, region, transition) ? waiting : undefined;
    default:
      return waiting.slice(0, 1);
  }
}

function oldestOnEachInput(inputs: number[], tokens: Token[]): Token[] {
  if (tokens.length === 1) return inputs.includes((tokens[0] as Token).place) ? tokens.slice() : [];
  const empty = new Set(inputs);
  return tokens.filter(({ place }) => empty.delete(place));
}

function nothingMoreCanArrive(plan: Plan, region: Region, join: Transition): boolean {
  return plan.lookahead(join).isEnabled({
    tokens: tally(region.tokens.map(({ place }) => place)),
    busy: tally(region.enablements.filter(hasStarted).map(({ task }) => task)),
    debts: region.debts,
  });
}

function tally(ids: number[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1);
  return counts;
}
