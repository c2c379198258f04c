import type { Past, Version } from '#proto';

export const NO_PAST: Past = { clock: 0, spin: 0, versions: [] };

/** Keeps the latest write of each field. The order of the arguments never matters. */
export function merge(pasts: readonly Past[]): Past {
  const [first = NO_PAST] = pasts;
  if (pasts.length <= 1) return first;
  let { clock, spin } = first;
  const latest = new Map<number, Version>();
  for (const past of pasts) {
    clock = Math.max(clock, past.clock);
    spin = Math.min(spin, past.spin);
    for (const version of past.versions) {
      const rival = latest.get(version.field);
      if (!rival || isLater(version, rival)) latest.set(version.field, version);
    }
  }
  return { clock, spin, versions: [...latest.values()] };
}

/** The past of a step that follows `earlier`, and adds `later` to it. */
export function extend(earlier: Past, later: Past): Past {
  return { ...merge([earlier, later]), spin: later.spin };
}

export function only(past: Past, fields: readonly number[]): Past {
  return filter(past, ({ field }) => fields.includes(field));
}

export function without(past: Past, fields: readonly number[]): Past {
  return fields.length === 0 ? past : filter(past, ({ field }) => !fields.includes(field));
}

/** Records that `writer`, the step after this past, has written these fields. */
export function withWrites(past: Past, fields: readonly number[], writer: string): Past {
  const { clock, spin, versions } = without(past, fields);
  const written = fields.map((field) => ({ field, clock: clock + 1, writer }));
  return { clock, spin, versions: [...versions, ...written] };
}

export function writerOf(past: Past, field: number): string | undefined {
  return past.versions.find((version) => version.field === field)?.writer;
}

function filter({ clock, spin, versions }: Past, keep: (version: Version) => boolean): Past {
  return { clock, spin, versions: versions.filter(keep) };
}

function isLater(a: Version, b: Version): boolean {
  return a.clock === b.clock ? a.writer > b.writer : a.clock > b.clock;
}
