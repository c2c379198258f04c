import type { Past, Publication, Value } from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Fields } from '../../api/types.js';
import { ANYTHING } from '../../schema/field-types.js';
import { type Json, toJson, ValueError } from '../../schema/json.js';
import { MAX_VALUES_BYTES } from '../../schema/limits.js';
import { quoted } from '../../schema/problem.js';
import type { Plan } from '../plan.js';
import { fieldOf, valueId } from './ids.js';
import { writerOf } from './past.js';
import type { CaseState } from './state.js';

/** How far a caller's clock may be ahead of this one. */
const MAX_SKEW_MS = 3_600_000;
const NO_PARTS: string[] = [];

/** A case together with the plan that gives its fields their names and types. */
export interface CaseData {
  state: CaseState;
  plan: Plan;
}

export interface Writing {
  writer: string;
  validAt: number;
}

/** The id of a value in this past that has not arrived yet, if there is one. */
export function missingValue(data: CaseData, past: Past, fields: number[]): string | undefined {
  for (const field of fields) {
    const missing = missingIn(data, field, writerOf(past, field), data.plan.field(field).depth);
    if (missing) return missing;
  }
  return undefined;
}

function missingIn(
  data: CaseData,
  field: number,
  writer: string | undefined,
  depth: number,
): string | undefined {
  if (!writer || depth < 0) return undefined;
  const id = valueId(field, writer);
  const value = data.state.values.get(id);
  if (!value) return id;
  // Elements mostly arrive in order, so waiting for the last one spares a search after each.
  for (let index = value.parts.length - 1; index >= 0; index--) {
    const missing = missingIn(data, field, value.parts[index], depth - 1);
    if (missing) return missing;
  }
  return undefined;
}

/** Each call gives fresh copies. A field that nobody has written is null. */
export function readFields(
  data: CaseData,
  past: Past,
  fields: number[],
  read: typeof readOriginal = readValue,
): Record<string, Json> {
  const values: Record<string, Json> = {};
  for (const field of fields) {
    values[data.plan.field(field).name] = read(data, valueId(field, writerOf(past, field) ?? ''));
  }
  return values;
}

export function readValue(data: CaseData, id: string, depth = 0): Json {
  const field = fieldOf(id);
  const value = data.state.values.get(id);
  if (!value || depth > data.plan.field(field).depth) return null;
  if (value.json !== null) return JSON.parse(value.json) as Json;
  return value.parts.map((writer) => readValue(data, valueId(field, writer), depth + 1));
}

/** As its writer gave it, whatever has been corrected since. */
export function readOriginal(data: CaseData, id: string): Json {
  const original = data.state.values.get(id)?.original ?? null;
  return original === null ? readValue(data, id) : (JSON.parse(original) as Json);
}

/** About the length of these fields as JSON, found without reading them. */
export function sizeOfFields(data: CaseData, past: Past, fields: number[]): number {
  const sizeOf = (field: number, writer: string, depth: number): number => {
    const value = data.state.values.get(valueId(field, writer));
    if (!value || depth > data.plan.field(field).depth) return 0;
    const own = value.json?.length ?? 0;
    return value.parts.reduce((sum, part) => sum + sizeOf(field, part, depth + 1), own);
  };
  return fields.reduce((sum, field) => sum + sizeOf(field, writerOf(past, field) ?? '', 0), 0);
}

/** Throws a ValueError unless `given` has exactly the wanted fields, each of its type. */
export function encodeFields(
  plan: Plan,
  wanted: Publication[],
  given: unknown,
  writing: Writing,
): Value[] {
  const fields = given ?? {};
  if (typeof fields !== 'object' || Array.isArray(fields)) {
    throw new ValueError(`expected an object with ${described(plan, wanted)}`);
  }
  for (const name of Object.keys(fields)) {
    if (wanted.some(({ field }) => plan.field(field).name === name)) continue;
    throw new ValueError(`found ${quoted([name])}, but expected ${described(plan, wanted)}`);
  }

  const values = wanted.map((target) => {
    const { name } = plan.field(target.field);
    const value = Object.hasOwn(fields, name) ? (fields as Fields)[name] : undefined;
    if (value === undefined) throw new ValueError(`"${name}" is missing`);
    return encodeValue(plan, target, value, writing);
  });
  if (values.length > 1) checkSize(values.map(({ json }) => json ?? ''));
  return values;
}

function described(plan: Plan, wanted: Publication[]): string {
  const names = wanted.map(({ field }) => plan.field(field).name);
  return names.length === 0 ? 'no fields' : `the fields ${quoted(names)}`;
}

export function encodeValue(
  plan: Plan,
  target: Publication,
  value: unknown,
  writing: Writing,
): Value {
  const { name, checks } = plan.field(target.field);
  const json = toJson(value, name);
  checkSize([json]);
  // The JSON form is what readers get: a Date, say, must pass as a string.
  const check = checks[target.depth] ?? ANYTHING;
  const complaint = check === ANYTHING ? undefined : check(JSON.parse(json), name);
  if (complaint) throw new ValueError(complaint);
  return newValue(target.field, writing, json);
}

/** Without JSON, it is a collected list. */
export function newValue(
  field: number,
  { writer, validAt }: Writing,
  json: string | null,
  parts: string[] = NO_PARTS,
): Value {
  return {
    id: valueId(field, writer),
    json,
    parts,
    validAt,
    revision: null,
    sender: null,
    original: null,
  };
}

/** The time from which something is said to hold. It cannot be in the future. */
export function validTime(text: string | undefined, now: number): number {
  const time = text === undefined ? now : parseTime(text);
  if (time > now + MAX_SKEW_MS)
    throw new TuttiError('bad_request', `${String(text)} is in the future.`);
  return Math.min(time, now);
}

/** Without its offset, a time would mean different instants at different organizations. */
export function parseTime(text: unknown): number {
  const hasOffset =
    typeof text === 'string' && /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/i.test(text);
  const time = hasOffset ? Date.parse(text) : NaN;
  if (!Number.isNaN(time)) return Math.max(time, 0);
  throw new TuttiError(
    'bad_request',
    `${JSON.stringify(text)} is no time such as 2030-01-31T12:00:00Z.`,
  );
}

export function checkSize(texts: string[]): void {
  const characters = texts.reduce((total, text) => total + text.length, 0);
  // A character takes three bytes at most, which settles most cases without counting.
  if (characters * 3 <= MAX_VALUES_BYTES) return;
  const bytes = texts.reduce((total, text) => total + Buffer.byteLength(text), 0);
  if (bytes > MAX_VALUES_BYTES) {
    throw new ValueError(
      `the data take ${bytes} bytes as JSON, and the limit is ${MAX_VALUES_BYTES}`,
    );
  }
}
