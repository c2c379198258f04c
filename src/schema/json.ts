import { MAX_NESTING } from './limits.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A value that cannot be stored as it is, or that its field does not allow. */
export class ValueError extends Error {
  override name = 'ValueError';
}

/** Writes a value as JSON, refusing whatever JSON would silently change. */
export function toJson(value: unknown, name: string): string {
  checkJson(value, name);
  return JSON.stringify(value);
}

export function checkJson(value: unknown, name: string): void {
  const flaw = flawIn(value, 0);
  if (flaw) throw new ValueError(`"${name}" ${flaw}`);
}

function flawIn(value: unknown, depth: number): string | undefined {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return undefined;
  if (typeof value === 'number') {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return undefined;
    return Number.isFinite(value)
      ? 'holds a number beyond 2^53, which would lose digits: send it as a string'
      : `holds ${value}, which is not a JSON number`;
  }
  if (typeof value !== 'object') return `holds a value of type ${typeof value}, which is not JSON`;
  if (depth >= MAX_NESTING) return `is nested more than ${MAX_NESTING} levels deep`;
  if (typeof (value as { toJSON?: unknown }).toJSON === 'function') return undefined;

  const isList = Array.isArray(value);
  if (!isList && Symbol.toStringTag in value) {
    return `holds a ${String(value[Symbol.toStringTag])}, which is not JSON`;
  }
  for (const item of isList ? (value as unknown[]) : Object.values(value)) {
    // An undefined property is the usual way to write an absent one.
    const flaw = item === undefined && !isList ? undefined : flawIn(item, depth + 1);
    if (flaw) return flaw;
  }
  return undefined;
}
