import { isDeepStrictEqual } from 'node:util';
import { TuttiError } from '../api/errors.js';
import { compileField, type FieldCheck } from '../schema/field-types.js';
import type { Json } from '../schema/json.js';
import type { FieldSchema } from '../schema/model.js';
import type { Hint } from './made-up-hints.js';
import { chooseKeywords, type Keywords } from './made-up-keywords.js';
import { makeNumber, makeString } from './made-up-scalars.js';
import type { Random } from './random.js';

const ATTEMPTS = 40;
const SCALAR_ATTEMPTS = 8;
/** Below this depth a value gets only what it must have, so that recursive types end. */
const LAVISH_DEPTH = 4;
const MAX_DEPTH = 32;
const MAX_PARTS = 10_000;

/** A part of the value that is being made. */
interface Spot {
  name: string;
  hint: Hint;
  /** What `$ref` refers into. */
  root: FieldSchema;
  depth: number;
}

/** Makes up values by proposing what looks right, and letting the real validator decide. */
export class ValueMaker {
  readonly #checks = new Map<string, FieldCheck>();
  #partsLeft = 0;

  constructor(private readonly random: Random) {}

  /** Throws if it finds no value that the type allows. */
  make(field: string, type: FieldSchema, hint: Hint = {}): Json {
    const check = this.#checkFor(type);
    let flaw;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      this.#partsLeft = MAX_PARTS;
      // Hints may ask for what the type forbids.
      const heeded = attempt < ATTEMPTS / 2 ? hint : {};
      const value = this.#propose(type, { name: field, hint: heeded, root: type, depth: 0 });
      if (value === undefined) continue;
      flaw = check(value, field);
      if (flaw === undefined) return value;
    }
    throw new TuttiError(
      'invalid_schema',
      `Cannot make up a value for the field "${field}"${flaw === undefined ? '' : ` (${flaw})`}. ` +
        'Give its type `examples` or a `default`.',
    );
  }

  #propose(schema: FieldSchema, spot: Spot): Json | undefined {
    const { hint, root, depth } = spot;
    if (schema === false || depth > MAX_DEPTH || --this.#partsLeft < 0) return undefined;
    const keywords = chooseKeywords(schema, root, this.random);
    if (hint.type !== undefined && Object.keys(keywords).length === 0) {
      return this.#propose(hint.type, {
        ...spot,
        root: hint.type,
        hint: { ...hint, type: undefined },
      });
    }
    const type = this.#chooseType(keywords, hint);
    const isFixed = 'const' in keywords || 'enum' in keywords;
    if (isFixed || (type !== 'object' && type !== 'array'))
      return this.#scalar(keywords, type, spot);

    const examples = examplesIn(keywords);
    const example = examples.length > 0 ? this.random.pick(examples) : undefined;
    if (example !== undefined && this.random.chance(0.5)) return example;
    return (
      (type === 'array' ? this.#array(keywords, spot) : this.#object(keywords, spot)) ?? example
    );
  }

  #chooseType(keywords: Keywords, hint: Hint): string {
    const allowed = [keywords.type ?? []].flat();
    const mayBeNull = allowed.length === 0 || allowed.includes('null');
    if (hint.optional && mayBeNull && this.random.chance(0.3)) return 'null';
    // A null is of no use to an expression that does not expect one.
    const useful = allowed.filter((type) => type !== 'null');
    if (useful.length > 0)
      return useful.find((type) => type === hint.kind) ?? this.random.pick(useful);
    return allowed[0] ?? impliedType(keywords) ?? hint.kind ?? (hint.sizes ? 'array' : 'string');
  }

  /** Prefers what the guards tell apart, then the author's examples, then anything. */
  #scalar(keywords: Keywords, type: string, spot: Spot): Json | undefined {
    const check = this.#checkFor(scalarRules(keywords));
    const fits = (value: Json): boolean => check(value, spot.name) === undefined;
    const telling = type === 'null' ? [null] : (spot.hint.values ?? []);
    const fitting = telling.filter(fits);
    // If the type forbids some of those, one of its other values must stand for their side.
    const isEnough = fitting.length === telling.length || this.random.chance(0.6);
    if (fitting.length > 0 && isEnough) return this.random.pick(fitting);

    const fixed = keywords.const === undefined ? keywords.enum : [keywords.const];
    const given = (fixed ?? examplesIn(keywords)).filter(fits);
    if (given.length > 0) return this.random.pick(given);
    const invented = Array.from({ length: SCALAR_ATTEMPTS }, () =>
      this.#invent(keywords, type, spot),
    );
    return [...invented, ...fitting].find(fits);
  }

  #invent(keywords: Keywords, type: string, { name, hint }: Spot): Json {
    if (type === 'boolean') return this.random.chance(0.5);
    if (type === 'number' || type === 'integer') return makeNumber(keywords, this.random);
    if (type !== 'string') return null;
    const size = this.#tellingSize(hint, keywords.minLength, keywords.maxLength);
    const exactly = size === undefined ? {} : { minLength: size, maxLength: size };
    return makeString({ ...keywords, ...exactly }, name, this.random);
  }

  #array(keywords: Keywords, spot: Spot): Json | undefined {
    const { prefixItems = [], items = true, contains, uniqueItems, minItems = 0 } = keywords;
    const { maxItems = items === false ? prefixItems.length : Infinity } = keywords;
    const usual =
      spot.depth < LAVISH_DEPTH ? Math.max(prefixItems.length, this.random.between(1, 3)) : 0;
    const size =
      this.#tellingSize(spot.hint, minItems, maxItems) ??
      Math.min(maxItems, Math.max(minItems, usual));
    const inner = { ...spot, hint: spot.hint.item ?? {}, depth: spot.depth + 1 };
    const list: Json[] = [];
    for (let tries = 0; list.length < size && tries < size * SCALAR_ATTEMPTS; tries++) {
      const schema = prefixItems[list.length] ?? items;
      const isFirst = list.length === 0;
      const item = this.#propose(
        contains && isFirst ? { allOf: [contains, schema] } : schema,
        inner,
      );
      if (item === undefined) break;
      if (!uniqueItems || !list.some((other) => isDeepStrictEqual(other, item))) list.push(item);
    }
    return list.length >= minItems ? list : undefined;
  }

  #object(keywords: Keywords, spot: Spot): Json | undefined {
    const { required = [], additionalProperties = true, minProperties = 0 } = keywords;
    const declared = new Map(Object.entries(keywords.properties ?? {}));
    const hints = spot.hint.properties ?? new Map<string, Hint>();
    const extras = spot.depth < LAVISH_DEPTH ? [...declared.keys()] : [];
    const isWanted = (name: string): boolean =>
      hints.get(name)?.optional === false || this.random.chance(hints.has(name) ? 0.5 : 0.75);
    const names = new Set([
      ...required,
      ...[...new Set([...hints.keys(), ...extras])].filter(isWanted),
    ]);
    for (let key = 1; names.size < Math.min(minProperties, MAX_PARTS); key++)
      names.add(`key${key}`);

    const entries: [string, Json][] = [];
    for (const name of names) {
      // Whether it is there has been settled above, and `has` is true even of a null.
      const hint = { ...hints.get(name), optional: false };
      const inner = { ...spot, name, hint, depth: spot.depth + 1 };
      const value = this.#propose(declared.get(name) ?? additionalProperties, inner);
      if (value !== undefined) entries.push([name, value]);
      else if (required.includes(name)) return undefined;
    }
    return Object.fromEntries(entries);
  }

  #tellingSize({ sizes = [] }: Hint, least = 0, most = Infinity): number | undefined {
    const possible = sizes
      .map(Number)
      .filter((size) => Number.isInteger(size) && size >= least && size <= most);
    return possible.length > 0 ? this.random.pick(possible) : undefined;
  }

  #checkFor(schema: FieldSchema): FieldCheck {
    const key = JSON.stringify(schema);
    const check = this.#checks.get(key) ?? compileField(schema);
    this.#checks.set(key, check);
    return check;
  }
}

function examplesIn({ examples = [], default: usual }: Keywords): Json[] {
  return usual === undefined ? examples : [...examples, usual];
}

const KEYWORDS_OF = {
  object: ['properties', 'required', 'additionalProperties', 'minProperties'],
  array: ['items', 'prefixItems', 'contains', 'minItems', 'maxItems'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  string: ['format', 'pattern', 'minLength', 'maxLength'],
};

function impliedType(keywords: Keywords): string | undefined {
  return Object.entries(KEYWORDS_OF).find(([, names]) =>
    names.some((name) => name in keywords),
  )?.[0];
}

/** Only these can be checked apart from the whole type: the others may hold references into it. */
function scalarRules(keywords: Keywords): FieldSchema {
  const names = ['type', 'const', 'enum', ...KEYWORDS_OF.number, ...KEYWORDS_OF.string];
  return Object.fromEntries(Object.entries(keywords).filter(([name]) => names.includes(name)));
}
