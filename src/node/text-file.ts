import { readFileSync } from 'node:fs';
import { messageOf, TuttiError } from '../api/errors.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Drops a byte order mark. */
export function decodeText(bytes: Uint8Array, what: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new TuttiError('bad_request', `${what} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new TuttiError('bad_request', `${what} is not valid JSON: ${messageOf(error)}`);
  }
}

/** "-" is standard input. */
export function readText(path: string): string {
  let bytes;
  try {
    bytes = readFileSync(path === '-' ? 0 : path);
  } catch (error) {
    throw new TuttiError('not_found', `Cannot read ${path}: ${messageOf(error)}`);
  }
  return decodeText(bytes, path);
}
