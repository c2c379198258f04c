/** The shape of each request, as JSON Schema. */
import type { Action, Change } from '../../api/operations.js';
import { STATUSES } from '../../api/types.js';
import { MAX_KEY_LENGTH } from '../../choreography/opening.js';
import { objectOf } from '../../schema/shape.js';

const HOUR_MS = 3_600_000;

const text = { type: 'string' };
const texts = { type: 'array', items: text, maxItems: 10_000 };
const count = { type: 'integer', minimum: 1 };
const name = { ...text, minLength: 1, maxLength: 200 };
const flag = { type: 'boolean' };
const leaseMs = { ...count, maximum: 366 * 24 * HOUR_MS };
const waitMs = { type: 'number', minimum: 0, maximum: 24 * HOUR_MS };

export const START = objectOf(
  { schema: text, input: {}, key: { ...text, minLength: 1, maxLength: MAX_KEY_LENGTH }, waitMs },
  ['schema'],
);

export const STATUS = objectOf({ waitMs, at: text });

export const HISTORY = objectOf({ at: text });

export const CASE_FILTER = objectOf({
  schema: text,
  status: { enum: STATUSES },
  incidents: { type: 'boolean' },
  before: text,
  limit: { ...count, maximum: 10_000 },
});

export const WORK_FILTER = objectOf({
  case: text,
  task: text,
  after: text,
  limit: { ...count, maximum: 100_000 },
});

export const CLAIM = objectOf({
  ids: texts,
  tasks: texts,
  max: count,
  waitMs,
  leaseMs,
});

const businessError = objectOf(
  { code: { ...text, minLength: 1, maxLength: 100 }, message: { ...text, maxLength: 10_000 } },
  ['code'],
);
const completion = objectOf(
  { id: text, output: {}, more: { type: 'array' }, error: businessError, validFrom: text },
  ['id'],
);

export const COMPLETE = objectOf(
  { items: { type: 'array', items: completion, maxItems: 10_000 } },
  ['items'],
);

export const PUBLISH = objectOf(
  { source: text, file: text, bind: { type: 'object', additionalProperties: text } },
  ['source'],
);

export const ACCEPT = objectOf({ schema: text }, ['schema']);

export const EXTEND = objectOf({ ids: texts, leaseMs, waitMs }, ['ids']);

const fault = objectOf({ id: text, attempt: count, message: { ...text, maxLength: 10_000 } }, [
  'id',
  'attempt',
  'message',
]);

export const FAIL = objectOf({ items: { type: 'array', items: fault, maxItems: 10_000 } }, [
  'items',
]);

export const DUTIES = objectOf({ assignee: text });

export const PRESENCE = objectOf({ agent: name, away: flag }, ['agent', 'away']);

function action(properties: object = {}, required: string[] = []): object {
  return objectOf(
    { as: name, reason: { ...text, minLength: 1, maxLength: 2000 }, ...properties },
    required,
  );
}

const task = { task: text };

export const ACTIONS: Record<Action['kind'], object> = {
  cancel: action(),
  retry: action(task),
  suspend: action(task, ['reason']),
  resume: action(task),
  skip: action(task, ['task', 'reason']),
  perform: action({ ...task, output: {}, validFrom: text }, ['task', 'reason']),
  move: action({ ...task, to: text }, ['task', 'to', 'reason']),
  correct: action({ field: text, value: {}, validFrom: text }, ['field', 'value', 'reason']),
  reassign: action({ ...task, to: name }, ['to']),
  decline: action(task, ['as']),
  dismiss: action(),
  ask: action({ org: text }, ['org', 'reason']),
};

/** A dry run needs no reason. */
const reasonToApply = {
  if: { properties: { apply: { const: true } }, required: ['apply'] },
  then: { required: ['reason'] },
};

export const CHANGES: Record<Change['kind'], object> = {
  rollback: { ...action({ to: text, apply: flag, force: flag }, ['to']), ...reasonToApply },
  migrate: { ...action({ version: text, apply: flag }), ...reasonToApply },
};
