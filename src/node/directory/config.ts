import { TuttiError } from '../../api/errors.js';
import { readDocument } from '../../schema/document.js';
import language from '../../schema/language.json' with { type: 'json' };
import { type Problem, suggest } from '../../schema/problem.js';
import { objectOf, shapeChecker } from '../../schema/shape.js';
import { COMMAND, type CommandSettings, HTTP, type HttpSettings } from '../bindings/settings.js';
import { readConfigText } from './api-address.js';
import { pathsIn } from './paths.js';
import { duration, mapOf } from './shapes.js';

export interface Config extends PolicySettings {
  org: string;
  /** The multiaddr on which partners connect. */
  listen: string;
  /** The multiaddrs on the card, if partners reach this daemon by others than `listen`. */
  announce?: string[];
  api: string;
  handlers?: { concurrency?: number; timeout?: string };
  /** How long a partner may leave frames unacknowledged. */
  partnerAlertAfter?: string;
  /** The capacity of each. */
  resources?: Record<string, number>;
  /** These override the organization's own policy. Names may be prefixed, as those of handlers. */
  schemas?: Record<string, PolicySettings>;
  tasks?: Record<string, TaskSettings>;
}

export interface TaskSettings extends PolicySettings {
  http?: HttpSettings;
  command?: CommandSettings;
  concurrency?: number;
  timeout?: string;
}

/** Durations are ISO 8601. */
export interface PolicySettings {
  owner?: string;
  responsible?: string[];
  escalateAfter?: string;
  retry?: { attempts?: number; firstDelay?: string; maxDelay?: string };
  maxRuns?: number;
  needs?: string[];
  waitAtMost?: string;
}

/** By default a role goes to the organization of its name, so the two are named alike. */
export const ORG_NAME = language.definitions.identifier;

const count = (maximum: number, minimum = 1): object => ({ type: 'integer', minimum, maximum });
const text = { type: 'string', minLength: 1, maxLength: 200 };
const texts = { type: 'array', uniqueItems: true, items: text };

const LIMITS = { concurrency: count(100_000), timeout: duration };
const SHARED = {
  responsible: texts,
  escalateAfter: duration,
  retry: objectOf({ attempts: count(1_000_000), firstDelay: duration, maxDelay: duration }),
  maxRuns: count(2 ** 31),
};

export const checkConfig = shapeChecker(
  objectOf(
    {
      org: ORG_NAME,
      listen: text,
      announce: texts,
      api: text,
      handlers: objectOf(LIMITS),
      partnerAlertAfter: duration,
      resources: mapOf(count(2 ** 31, 0)),
      owner: text,
      ...SHARED,
      schemas: mapOf(objectOf({ owner: text, ...SHARED })),
      tasks: mapOf(
        objectOf({
          ...SHARED,
          ...LIMITS,
          http: HTTP,
          command: COMMAND,
          needs: texts,
          waitAtMost: duration,
        }),
      ),
    },
    ['org', 'listen', 'api'],
  ),
);

export function readConfig(dir: string): Config {
  const document = readDocument(readConfigText(dir));
  const problems =
    document.problems.length > 0
      ? document.problems
      : problemsIn(document.value).map((each) => ({ ...each, ...document.locate(each.path) }));
  if (problems.length > 0) {
    const file = pathsIn(dir).config;
    const lines = problems.map(({ line, message, fix }) => `${file}:${line}: ${message} ${fix}`);
    throw new TuttiError('bad_request', lines.join('\n'));
  }
  return document.value as Config;
}

function problemsIn(value: unknown): Problem[] {
  const misshapen = checkConfig(value);
  if (misshapen.length > 0) return misshapen;
  const { tasks = {}, resources = {} } = value as Config;
  return Object.entries(tasks).flatMap(([task, { needs = [] }]) =>
    needs
      .filter((resource) => !Object.hasOwn(resources, resource))
      .map((resource) => ({
        code: 'unknown-name',
        path: ['tasks', task, 'needs', resource],
        message: `There is no resource "${resource}".`,
        fix: suggest(resource, Object.keys(resources), 'Declare it under resources.'),
      })),
  );
}
