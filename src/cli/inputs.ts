import { userInfo } from 'node:os';
import type { Actor } from '../api/operations.js';
import { parseJson, readText } from '../node/text-file.js';

/** JSON, or `@FILE` for a file that holds it. */
export function jsonArgument(text: string, what: string): unknown {
  return parseJson(text.startsWith('@') ? readText(text.slice(1)) : text, what);
}

export function actorOf({ as = userInfo().username, reason }: Actor): Actor {
  return { as, reason };
}
