/** Numbers and strings that keep to their bounds and formats. */
import type { Keywords } from './made-up-keywords.js';
import type { Random } from './random.js';

const USUAL_SPAN = 100;
const LONGEST_TEXT = 100_000;

/** Each is given a number of two digits, from 10 to 28. */
const FORMATS: Record<string, (n: number) => string> = {
  date: (n) => `2030-01-${n}`,
  time: (n) => `12:${n}:00Z`,
  'date-time': (n) => `2030-01-${n}T12:00:00Z`,
  'iso-time': (n) => `12:${n}:00Z`,
  'iso-date-time': (n) => `2030-01-${n}T12:00:00Z`,
  duration: (n) => `P${n}D`,
  email: (n) => `person${n}@example.com`,
  hostname: (n) => `host${n}.example.com`,
  ipv4: (n) => `192.0.2.${n}`,
  ipv6: (n) => `2001:db8::${n}`,
  uri: (n) => `https://example.com/${n}`,
  url: (n) => `https://example.com/${n}`,
  uuid: (n) => `00000000-0000-4000-8000-0000000000${n}`,
  byte: (n) => btoa(String(n)),
  'json-pointer': (n) => `/${n}`,
  'json-pointer-uri-fragment': (n) => `#/${n}`,
  'relative-json-pointer': (n) => `0/${n}`,
};

/** A small, positive, whole number, as far as the bounds allow. */
export function makeNumber(keywords: Keywords, random: Random): number {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, type } = keywords;
  const ceiling = Math.min(maximum ?? Infinity, exclusiveMaximum ?? Infinity);
  const floor = Math.max(minimum ?? -Infinity, exclusiveMinimum ?? -Infinity);
  const lowest = floor > 0 || ceiling <= 1 ? floor : 1;
  const low = Number.isFinite(lowest) ? lowest : ceiling - USUAL_SPAN;
  const span = Math.min(ceiling - low, USUAL_SPAN * Math.max(1, multipleOf ?? 1));
  const isWhole = span > 2 || [type].flat().includes('integer');
  const step = multipleOf ?? (isWhole ? 1 : span / USUAL_SPAN || 1);
  const point = low + (span * random.between(0, USUAL_SPAN)) / USUAL_SPAN;
  // Binary fractions would leave a tail of digits.
  return span === 0 ? low : Number((Math.round(point / step) * step).toPrecision(15));
}

export function makeString(keywords: Keywords, name: string, random: Random): string {
  const { format = '', minLength = 0, maxLength } = keywords;
  const text = FORMATS[format]?.(random.between(10, 28)) ?? `${name}-${random.between(1, 999)}`;
  const padded = text.padStart(Math.min(minLength, LONGEST_TEXT), 'x');
  return padded.slice(Math.max(0, padded.length - (maxLength ?? Infinity)));
}
