/** The shape of each request, as JSON Schema. */
import { MAX_KEY_LENGTH } from '../../choreography/opening.js';

const HOUR_MS = 3_600_000;

const text = { type: 'string' };
const texts = { type: 'array', items: text, maxItems: 10_000 };
const count = { type: 'integer', minimum: 1 };
const waitMs = { type: 'number', minimum: 0, maximum: 24 * HOUR_MS };

function object(properties: object, required: string[] = []): object {
  return { type: 'object', additionalProperties: false, properties, required };
}

export const START = object(
  { schema: text, input: {}, key: { ...text, minLength: 1, maxLength: MAX_KEY_LENGTH }, waitMs },
  ['schema'],
);

export const WAIT = object({ waitMs });

export const CASE_FILTER = object({
  schema: text,
  status: { enum: ['running', 'completed', 'cancelled', 'failed'] },
  incidents: { type: 'boolean' },
  before: text,
  limit: { ...count, maximum: 10_000 },
});

export const WORK_FILTER = object({
  case: text,
  task: text,
  after: text,
  limit: { ...count, maximum: 100_000 },
});

export const CLAIM = object({
  ids: texts,
  tasks: texts,
  max: count,
  waitMs,
  leaseMs: { ...count, maximum: 366 * 24 * HOUR_MS },
});

const businessError = object(
  { code: { ...text, minLength: 1, maxLength: 100 }, message: { ...text, maxLength: 10_000 } },
  ['code'],
);
const completion = object({ id: text, output: {}, more: { type: 'array' }, error: businessError }, [
  'id',
]);

export const COMPLETE = object({ items: { type: 'array', items: completion, maxItems: 10_000 } }, [
  'items',
]);

export const PUBLISH = object(
  { source: text, file: text, bind: { type: 'object', additionalProperties: text } },
  ['source'],
);

export const ACCEPT = object({ schema: text }, ['schema']);
