/** What `config.yaml` can say of how a task is done, and its shape. */
import { objectOf } from '../../schema/shape.js';
import { duration, mapOf } from '../directory/shapes.js';

export interface HttpSettings {
  url: string;
  method?: string;
  headers?: Record<string, string>;
  /** What is sent: the task's input, or the whole work item. */
  send?: Payload;
  /** A Standard Webhooks secret. */
  secret?: string;
  /** From status to business error. */
  errors?: Record<string, string>;
  /** How long the service has after a 202. */
  completeWithin?: string;
}

export interface CommandSettings {
  run: string[];
  env?: Record<string, string>;
  send?: Payload;
  /** From exit status to business error. */
  errors?: Record<string, string>;
}

export type Payload = 'input' | 'item';

const text = { type: 'string', minLength: 1 };
const send = { enum: ['input', 'item'] };
const named = (pattern: string, title: string, description: string): object => ({
  propertyNames: { pattern, title, description },
});
const codes = mapOf({ ...text, maxLength: 100 });

export const HTTP = objectOf(
  {
    url: text,
    method: { enum: ['POST', 'PUT', 'PATCH', 'DELETE', 'GET'] },
    headers: { ...mapOf(text), ...named('^[\\w-]+$', 'header', 'Use letters, digits and "-".') },
    send,
    secret: text,
    errors: { ...codes, ...named('^[3-5]\\d\\d$', 'status', 'Use one from 300 to 599.') },
    completeWithin: duration,
  },
  ['url'],
);

export const COMMAND = objectOf(
  {
    run: { type: 'array', minItems: 1, items: { type: 'string' } },
    env: mapOf({ type: 'string' }),
    send,
    errors: { ...codes, ...named('^[1-9]\\d{0,2}$', 'exit status', 'Use one from 1 to 255.') },
  },
  ['run'],
);
