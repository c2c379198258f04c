import type { Mark, Past, Tally, Version } from '#proto';
import { concat, keep } from '../lists.js';

const SHORT = 16;

/** The clock of a value that an operator has supplied to one piece of work. Any write is later. */
export const SUPPLIED = 0;

export const NO_PAST: Past = {
  clock: 0,
  spin: 0,
  versions: [],
  marks: [],
  tallies: [],
  indebted: false,
};

/** Keeps the latest write of each field. The order of the arguments never matters. */
export function merge(pasts: readonly Past[]): Past {
  if (pasts.length <= 1) return pasts[0] ?? NO_PAST;
  // By halves, so that thousands of pasts do not each copy all that came before them.
  const middle = pasts.length >> 1;
  return join(merge(pasts.slice(0, middle)), merge(pasts.slice(middle)));
}

/** The past of a step that follows `earlier`, and adds `later` to it. */
export function extend(earlier: Past, later: Past): Past {
  const past = join(earlier, later);
  past.spin = later.spin;
  return past;
}

export function only(past: Past, fields: readonly number[]): Past {
  return withVersions(
    past,
    keep(past.versions, ({ field }) => fields.includes(field)),
  );
}

export function without(past: Past, fields: readonly number[]): Past {
  if (fields.length === 0) return past;
  return withVersions(
    past,
    keep(past.versions, ({ field }) => !fields.includes(field)),
  );
}

/** Records that `writer`, the step after this past, has written these fields. */
export function withWrites(past: Past, fields: readonly number[], writer: string): Past {
  if (fields.length === 0) return past;
  const written = fields.map((field) => {
    const old = versionOf(past, field);
    // A step that writes a field twice still has the value from before it as the previous one.
    const previous = old && (old.clock > past.clock ? old.previous : old.writer);
    return { field, clock: past.clock + 1, writer, previous: previous ?? null };
  });
  return withVersions(past, concat(without(past, fields).versions, written));
}

export function withVersions(
  { clock, spin, marks, tallies, indebted }: Past,
  versions: Version[],
): Past {
  return { clock, spin, versions, marks, tallies, indebted };
}

export function inDebt(past: Past): Past {
  return { ...past, indebted: true };
}

export function versionOf(past: Past, field: number): Version | undefined {
  return past.versions.find((version) => version.field === field);
}

export function writerOf(past: Past, field: number): string | undefined {
  return versionOf(past, field)?.writer;
}

export function runsIn(past: Past, task: number): number {
  return past.tallies.find((tally) => tally.task === task)?.runs ?? 0;
}

function join(a: Past, b: Past): Past {
  return {
    clock: Math.max(a.clock, b.clock),
    spin: Math.min(a.spin, b.spin),
    versions: best(a.versions, b.versions, VERSIONS),
    marks: best(a.marks, b.marks, MARKS),
    tallies: best(a.tallies, b.tallies, TALLIES),
    indebted: a.indebted || b.indebted,
  };
}

interface Ranking<T> {
  keyOf: (item: T) => unknown;
  beats: (item: T, rival: T) => boolean;
}

const VERSIONS: Ranking<Version> = { keyOf: ({ field }) => field, beats: isLater };
const MARKS: Ranking<Mark> = { keyOf: ({ work }) => work, beats: () => false };
const TALLIES: Ranking<Tally> = { keyOf: ({ task }) => task, beats: (a, b) => a.runs > b.runs };

/** The best item for each key. */
function best<T>(first: T[], second: T[], { keyOf, beats }: Ranking<T>): T[] {
  if (second.length === 0 || first === second) return first;
  if (first.length === 0) return second;
  const keys = first.map(keyOf);
  // An index only pays for itself on long lists.
  const index = second.length > SHORT ? new Map(keys.map((key, at) => [key, at])) : undefined;
  const chosen = concat(first, second);
  let length = first.length;
  for (const item of second) {
    const at = index ? (index.get(keyOf(item)) ?? -1) : keys.indexOf(keyOf(item));
    if (at < 0) chosen[length++] = item;
    else if (beats(item, chosen[at] as T)) chosen[at] = item;
  }
  return length === chosen.length ? chosen : chosen.slice(0, length);
}

function isLater(a: Version, b: Version): boolean {
  return a.clock === b.clock ? a.writer > b.writer : a.clock > b.clock;
}
