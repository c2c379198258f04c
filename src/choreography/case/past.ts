import type { Mark, Past, Tally, Version } from '#proto';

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
  const [first = NO_PAST] = pasts;
  if (pasts.length <= 1) return first;
  let { clock, spin } = first;
  for (const past of pasts) {
    clock = Math.max(clock, past.clock);
    spin = Math.min(spin, past.spin);
  }
  return {
    clock,
    spin,
    versions: best(
      pasts,
      ({ versions }) => versions,
      ({ field }) => field,
      isLater,
    ),
    marks: best<Mark>(
      pasts,
      ({ marks }) => marks,
      ({ work }) => work,
      () => false,
    ),
    tallies: best<Tally>(
      pasts,
      ({ tallies }) => tallies,
      ({ task }) => task,
      (a, b) => a.runs > b.runs,
    ),
    indebted: pasts.some(({ indebted }) => indebted),
  };
}

/** The past of a step that follows `earlier`, and adds `later` to it. */
export function extend(earlier: Past, later: Past): Past {
  const past = merge([earlier, later]);
  past.spin = later.spin;
  return past;
}

export function only(past: Past, fields: readonly number[]): Past {
  return withVersions(
    past,
    past.versions.filter(({ field }) => fields.includes(field)),
  );
}

export function without(past: Past, fields: readonly number[]): Past {
  if (fields.length === 0) return past;
  return withVersions(
    past,
    past.versions.filter(({ field }) => !fields.includes(field)),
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
  return withVersions(past, [...without(past, fields).versions, ...written]);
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

function best<T>(
  pasts: readonly Past[],
  listOf: (past: Past) => T[],
  keyOf: (item: T) => unknown,
  beats: (item: T, rival: T) => boolean,
): T[] {
  const lists = pasts.map(listOf).filter(({ length }) => length > 0);
  if (lists.length <= 1) return lists[0] ?? [];
  const chosen = new Map<unknown, T>();
  for (const list of lists) {
    for (const item of list) {
      const rival = chosen.get(keyOf(item));
      if (!rival || beats(item, rival)) chosen.set(keyOf(item), item);
    }
  }
  return [...chosen.values()];
}

function isLater(a: Version, b: Version): boolean {
  return a.clock === b.clock ? a.writer > b.writer : a.clock > b.clock;
}
