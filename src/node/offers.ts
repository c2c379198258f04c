import { chunk } from '../choreography/chunk.js';
import type { Offer } from './store/store.js';

export const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

/** The ids of as many offers as one answer may hold, and of the first however large it is. */
export function fitInAnswer(offers: Offer[]): string[] {
  const [first = []] = chunk(offers, MAX_ANSWER_BYTES, ({ bytes }) => bytes);
  return first.map(({ id }) => id);
}
