import { expect, it } from 'vitest';
import { compileField } from '../../src/schema/field-types.js';
import type { FieldSchema } from '../../src/schema/model.js';
import { ValueMaker } from '../../src/simulation/made-up-values.js';
import { Random } from '../../src/simulation/random.js';

const FORMATS = [
  'date',
  'time',
  'date-time',
  'duration',
  'email',
  'hostname',
  'ipv4',
  'ipv6',
  'uri',
  'uuid',
  'byte',
];
const CODE = { type: 'string', pattern: '^[A-Z]{3}\\d$' };

const TYPES: FieldSchema[] = [
  { const: null },
  { enum: [{ a: 1 }, 'b'] },
  { type: 'integer', exclusiveMinimum: 5000, exclusiveMaximum: 5002 },
  { type: 'integer', maximum: -7 },
  { type: 'integer', multipleOf: 1000, minimum: 1 },
  { type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 0.01 },
  { type: 'number', minimum: 0.5, multipleOf: 0.01 },
  { type: 'string', minLength: 30 },
  { type: ['string', 'null'], maxLength: 2 },
  ...FORMATS.map((format) => ({ type: 'string', format })),
  { ...CODE, examples: ['ABC1'] },
  { required: ['code'], properties: { code: CODE }, default: { code: 'ABC1' } },
  { type: 'object', properties: { code: CODE } },
  { type: 'object', minProperties: 2, additionalProperties: { type: 'boolean' } },
  { type: 'array', minItems: 4, uniqueItems: true, items: { enum: [1, 2, 3, 4] } },
  { type: 'array', minItems: 2, prefixItems: [{ const: 1 }, { type: 'boolean' }], items: false },
  { type: 'array', contains: { const: 'needle' } },
  { oneOf: [{ type: 'integer' }, { type: 'number' }, { type: 'boolean' }] },
  {
    allOf: [
      { required: ['a'], properties: { a: { minimum: 900 } } },
      { required: ['b'], properties: { a: { type: 'integer' } } },
    ],
  },
  {
    $ref: '#/$defs/tree',
    $defs: {
      tree: {
        type: 'object',
        required: ['kids'],
        properties: { kids: { type: 'array', items: { $ref: '#/$defs/tree' } } },
      },
    },
  },
];

it.each(TYPES.map((type) => [JSON.stringify(type), type] as const))('satisfies %s', (_, type) => {
  const [maker, check] = [new ValueMaker(new Random(1)), compileField(type)];
  for (let round = 0; round < 30; round++)
    expect(check(maker.make('x', type), 'x')).toBeUndefined();
});

it.each([
  CODE,
  { type: 'array', minItems: 1e9 },
  {
    type: 'object',
    required: ['next'],
    properties: { next: { $ref: '#/$defs/loop' } },
    $defs: {
      loop: { type: 'object', required: ['next'], properties: { next: { $ref: '#/$defs/loop' } } },
    },
  },
])('names the field and the remedy where it finds no value (%#)', (type) => {
  expect(() => new ValueMaker(new Random(1)).make('iban', type)).toThrow(
    /"iban".*`examples` or a `default`/,
  );
});
