import { Ajv, type ErrorObject, type SchemaObject, type ValidateFunction } from 'ajv';
import { type Path, type Problem, quoted, suggest } from './problem.js';

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  object: 'a map',
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
};

/** The JSON Schema of a map that has these keys and no others. */
export function objectOf(properties: object, required: string[] = []): SchemaObject {
  return { type: 'object', additionalProperties: false, properties, required };
}

/** Makes a check of a document's keys and types, with messages for the person who wrote it. */
export function shapeChecker(description: SchemaObject): (value: unknown) => Problem[] {
  let validate: ValidateFunction | undefined;
  return (value) => {
    validate ??= new Ajv({ allErrors: true, verbose: true, strict: false }).compile(description);
    validate(value);
    return (validate.errors ?? [])
      .filter(({ keyword }) => keyword !== 'if' && keyword !== 'propertyNames')
      .map((error) => explain(error, pathOf(error, value)));
  };
}

function pathOf({ instancePath, propertyName }: ErrorObject, root: unknown): Path {
  let value = root;
  const path = instancePath
    .split('/')
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(value) ? Number(key) : key;
      value = (value as Record<string, unknown>)[key];
      return step;
    });
  return propertyName === undefined ? path : [...path, propertyName];
}

function explain(error: ErrorObject, path: Path): Problem {
  const subject = path.length === 0 ? 'The file' : path.join('.');
  const params = error.params as Record<string, string>;
  const rule = error.parentSchema as {
    properties?: object;
    title?: string;
    description?: string;
    enum?: string[];
  };
  const problem = (message: string, fix: string): Problem => ({
    code: 'shape',
    message,
    fix,
    path,
  });

  switch (error.keyword) {
    case 'additionalProperties': {
      const key = String(params.additionalProperty);
      const known = Object.keys(rule.properties ?? {}).filter((name) => name !== '$schema');
      return {
        code: 'unknown-key',
        message: `${subject} has the key "${key}", which this version of Tutti does not support.`,
        fix: suggest(key, known, `Remove it. The keys here are ${known.join(', ')}.`),
        path: [...path, key],
      };
    }
    case 'required':
      return problem(`${subject} lacks "${String(params.missingProperty)}".`, 'Add it.');
    case 'type': {
      const types = [params.type ?? []].flat();
      const expected = types.map((type) => TYPE_NAMES[type]).join(' or ');
      return problem(`${subject} must be ${expected}.`, fixForType(types, error.data));
    }
    case 'enum': {
      const allowed = rule.enum ?? [];
      const fix = suggest(String(error.data), allowed, `Use one of ${quoted(allowed)}.`);
      return problem(`${subject} cannot be ${quoted([error.data])}.`, fix);
    }
    case 'pattern':
      return problem(
        `${quoted([error.data])} is not a valid ${rule.title ?? 'name'}.`,
        String(rule.description),
      );
    case 'uniqueItems': {
      const repeated = (error.data as unknown[])[Number(params.i)];
      return problem(`${subject} lists ${quoted([repeated])} twice.`, 'Remove one.');
    }
    default:
      return problem(`${subject} ${String(error.message)}.`, 'Change it to fit.');
  }
}

function fixForType(types: string[], found: unknown): string {
  if (found === null) return 'It is empty: give it a value.';
  if (typeof found === 'string' && types.includes('array')) return `Write [${found}].`;
  if (typeof found === 'string' && types.includes('boolean') && !types.includes('object')) {
    return 'Write true or false, without quotes.';
  }
  if (types.includes('string') && typeof found !== 'string') return 'Put it in quotes.';
  return types.includes('object') ? 'Write it as { key: value }.' : 'Change its type.';
}
