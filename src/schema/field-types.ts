import { Ajv2020, type ErrorObject } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import type { FieldSchema } from './model.js';
import { linearPattern } from './pattern.js';

/** Says what is wrong with a field's value, if anything is. */
export type FieldCheck = (value: unknown, name: string) => string | undefined;

export const ANYTHING: FieldCheck = () => undefined;

let ajv: Ajv2020 | undefined;

/** Throws if the schema is not valid JSON Schema, or has a keyword that would be ignored. */
export function compileField(schema: FieldSchema): FieldCheck {
  if (schema === true || (schema && Object.keys(schema).length === 0)) return ANYTHING;
  if (schema && '$async' in schema) throw new Error('"$async" is not supported');
  ajv ??= createValidator();
  // Ajv's own message would list every way in which the mistake fails the meta-schema.
  if (!ajv.validateSchema(schema)) throw new Error(describe(ajv.errors?.[0], ''));
  const validate = ajv.compile(schema);
  return (value, name) => (validate(value) ? undefined : describe(validate.errors?.at(-1), name));
}

function createValidator(): Ajv2020 {
  const validator = new Ajv2020({
    strictTypes: false,
    strictTuples: false,
    addUsedSchema: false,
    ownProperties: true,
    // Without this, binary fractions make 19.99 no multiple of 0.01.
    multipleOfPrecision: 6,
    code: { regExp: Object.assign((source: string) => linearPattern(source), { code: 're2' }) },
  });
  formats.default(validator);
  return validator;
}

function describe(error: ErrorObject | undefined, name: string): string {
  const { allowedValues, additionalProperty } = (error?.params ?? {}) as Record<string, unknown>;
  const detail = allowedValues ?? additionalProperty;
  const suffix = detail === undefined ? '' : `: ${JSON.stringify(detail)}`;
  return `"${name}${error?.instancePath ?? ''}" ${error?.message ?? 'is invalid'}${suffix}`;
}

/** The schema of one element of a collected field, `depth` lists down. */
export function elementSchema(schema: FieldSchema, depth: number): FieldSchema {
  if (depth === 0) return schema;
  if (typeof schema !== 'object' || schema.items === undefined) return true;
  const items = schema.items as FieldSchema;
  const { $defs } = schema;
  const element = $defs && typeof items === 'object' ? { $defs, ...items } : items;
  return elementSchema(element, depth - 1);
}
