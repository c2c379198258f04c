/** What every binding does with a work item, and with the answer. */
import type { Readable } from 'node:stream';
import type { HandlerContext } from '../../api/handlers.js';
import type { Fields } from '../../api/types.js';
import { MAX_VALUES_BYTES } from '../../schema/limits.js';
import { decodeText } from '../text-file.js';
import type { Secrets } from './secrets.js';
import type { Payload } from './settings.js';

/** An answer may hold more than the fields that are taken from it. */
const MAX_ANSWER_BYTES = 2 * MAX_VALUES_BYTES;
const EXCERPT_LENGTH = 300;
/** Only a task that writes nothing accepts this. */
const NOT_JSON = [] as unknown as Fields;

export function payloadOf(input: Fields, context: HandlerContext, send: Payload = 'input'): string {
  const { id, case: caseId, schema, task, attempt, undoes } = context;
  const item = { id, case: caseId, schema, task, attempt, input, undoes };
  return JSON.stringify(send === 'input' ? input : item);
}

export async function readAnswer(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES) throw new Error(`the answer is over ${MAX_ANSWER_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function outputOf(answer: Buffer): Fields {
  try {
    return JSON.parse(decodeText(answer, 'The answer')) as Fields;
  } catch {
    return NOT_JSON;
  }
}

/** `what` happened, followed by some of what was said. Secrets go first, so that none is cut in two. */
export function report(what: string, said: string, secrets: Secrets): string {
  const excerpt = secrets.hide(said).replace(/\s+/g, ' ').trim().slice(0, EXCERPT_LENGTH);
  return excerpt === '' ? what : `${what}: ${excerpt}`;
}
