/** What workers and operators can see of one case, in the order in which it happened. */
import type { Fields } from './game/data.js';
import type { Offer, Result } from './game/moves.js';

/** It takes effect, if at all, at some point between its submission and its verdict. */
export type Action =
  | { kind: 'claim'; item: string; offer: Offer; succeeded?: boolean }
  | { kind: 'complete'; item: string; task: string; result: Result; succeeded?: boolean }
  | { kind: 'cancel'; succeeded: true };

/** No message is on its way. */
export interface Rest {
  kind: 'rest';
  offers: Offer[];
  /** The items that have been granted, and neither accepted nor withdrawn. */
  held: string[];
  isRunning: boolean;
  reportedStuck: boolean;
  /** Whether nothing has happened for so long that a stuck case must have been reported. */
  isLong: boolean;
}

export type Observation =
  | { kind: 'submitted' | 'answered'; action: Action }
  | { kind: 'withdrawn'; item: string }
  | { kind: 'clock'; now: number }
  | { kind: 'ended'; org: string; status: string; output?: Fields }
  | Rest;

export interface History {
  input: Fields;
  observations: Observation[];
}

export function describeHistory({ input, observations }: History): string {
  const lines = observations.map(({ kind, ...rest }, index) => `${index} ${kind} ${brief(rest)}`);
  return [`input ${brief(input)}`, ...lines].join('\n');
}

/** JSON without quotes, and with only the ends of the ids of work items. */
export function brief(value: unknown): string {
  return JSON.stringify(value, (key, part) => (key === 'within' ? undefined : part))
    .replaceAll('"', '')
    .replaceAll(/\w{28}\.\w{12}/g, '#');
}
