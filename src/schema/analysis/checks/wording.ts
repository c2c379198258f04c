import { quoted } from '../../problem.js';

const MOST_NAMES = 6;

/** Quotes the distinct names, and only counts those beyond the first few. */
export function listed(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  const rest = distinct.length - MOST_NAMES;
  return quoted(distinct.slice(0, MOST_NAMES)) + (rest > 0 ? ` and ${rest} more` : '');
}
