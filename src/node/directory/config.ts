import { TuttiError } from '../../api/errors.js';
import { readDocument } from '../../schema/document.js';
import language from '../../schema/language.json' with { type: 'json' };
import { shapeChecker } from '../../schema/shape.js';
import { readConfigText } from './api-address.js';
import { pathsIn } from './paths.js';

export interface Config {
  org: string;
  /** The multiaddr on which partners connect. */
  listen: string;
  /** The multiaddrs on the card, if partners reach this daemon by others than `listen`. */
  announce?: string[];
  api: string;
  handlers: HandlerSettings;
}

export interface HandlerSettings {
  /** How many runs of one task's handler may be under way. */
  concurrency: number;
  timeoutMs: number;
  attempts: number;
  firstDelayMs: number;
}

const HANDLER_DEFAULTS: HandlerSettings = {
  concurrency: 256,
  timeoutMs: 300_000,
  attempts: 5,
  firstDelayMs: 500,
};

/** By default a role goes to the organization of its name, so the two are named alike. */
export const ORG_NAME = language.definitions.identifier;

const count = (maximum: number): object => ({ type: 'integer', minimum: 1, maximum });

export const checkConfig = shapeChecker({
  type: 'object',
  required: ['org', 'listen', 'api'],
  additionalProperties: false,
  properties: {
    org: ORG_NAME,
    listen: { type: 'string' },
    announce: { type: 'array', items: { type: 'string' } },
    api: { type: 'string' },
    handlers: {
      type: 'object',
      additionalProperties: false,
      properties: {
        concurrency: count(100_000),
        timeoutMs: count(2 ** 31 - 1),
        attempts: count(25),
        firstDelayMs: count(86_400_000),
      },
    },
  },
});

export function readConfig(dir: string): Config {
  const document = readDocument(readConfigText(dir));
  const problems =
    document.problems.length > 0
      ? document.problems
      : checkConfig(document.value).map((each) => ({ ...each, ...document.locate(each.path) }));
  if (problems.length > 0) {
    const file = pathsIn(dir).config;
    const lines = problems.map(({ line, message, fix }) => `${file}:${line}: ${message} ${fix}`);
    throw new TuttiError('bad_request', lines.join('\n'));
  }
  const config = document.value as Config;
  return { ...config, handlers: { ...HANDLER_DEFAULTS, ...config.handlers } };
}
