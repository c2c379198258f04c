/** Reduces a JSON Schema to one of its alternatives, with no references or combinations left. */
import type { Json } from '../schema/json.js';
import type { FieldSchema } from '../schema/model.js';
import type { Random } from './random.js';

/** The keywords that steer the making of a value. The validator enforces the rest. */
export interface Keywords {
  type?: string | string[];
  const?: Json;
  enum?: Json[];
  examples?: Json[];
  default?: Json;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  prefixItems?: FieldSchema[];
  items?: FieldSchema;
  contains?: FieldSchema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  properties?: Record<string, FieldSchema>;
  additionalProperties?: FieldSchema;
  required?: string[];
  minProperties?: number;
}

interface Combination extends Keywords {
  $ref?: string;
  allOf?: FieldSchema[];
  anyOf?: FieldSchema[];
  oneOf?: FieldSchema[];
  if?: FieldSchema;
  then?: FieldSchema;
  else?: FieldSchema;
}

/** A reference may lead back to itself. */
const MAX_PARTS = 200;

export function chooseKeywords(schema: FieldSchema, root: FieldSchema, random: Random): Keywords {
  const parts: (FieldSchema | undefined)[] = [schema];
  let chosen: Keywords = {};
  for (const part of parts) {
    if (typeof part !== 'object' || parts.length > MAX_PARTS) continue;
    const {
      $ref,
      allOf = [],
      anyOf,
      oneOf,
      if: condition,
      then,
      else: otherwise,
      ...own
    } = part as Combination;
    chosen = both(chosen, own);
    parts.push(...allOf, anyOf && random.pick(anyOf), oneOf && random.pick(oneOf));
    if ($ref !== undefined) parts.push(resolve($ref, root));
    if (condition !== undefined)
      parts.push(...(random.chance(0.5) ? [condition, then] : [otherwise]));
  }
  return chosen;
}

function both(a: Keywords, b: Keywords): Keywords {
  const properties = new Map(Object.entries(a.properties ?? {}));
  for (const [name, schema] of Object.entries(b.properties ?? {})) {
    const earlier = properties.get(name);
    properties.set(name, earlier === undefined ? schema : { allOf: [earlier, schema] });
  }
  return {
    ...b,
    ...a,
    ...(properties.size > 0 && { properties: Object.fromEntries(properties) }),
    ...(a.required && b.required && { required: [...new Set([...a.required, ...b.required])] }),
  };
}

/** Follows a JSON Pointer such as `#/$defs/line`. */
function resolve(reference: string, root: FieldSchema): FieldSchema | undefined {
  const keys = decodeURIComponent(reference).split('/').slice(1);
  return keys.reduce<FieldSchema | undefined>((schema, key) => {
    const name = key.replaceAll('~1', '/').replaceAll('~0', '~');
    return typeof schema === 'object' ? (schema[name] as FieldSchema | undefined) : undefined;
  }, root);
}
