/** The kinds of record that a case has, and how each is found. */
import { type Chore, type Entry, type Presence, type Region, Work } from '#proto';
import { lineage, type Scope } from './scope.js';
import type { TableKind } from './table.js';

export type TableName = {
  [Name in keyof Entry]-?: Entry[Name] extends { id: string }[] ? Name : never;
}[Exclude<keyof Entry, 'removals'>];

export type RowOf<Name extends TableName> = Entry[Name][number];

/** The tables whose rows can stand on the agenda. Each needs a waker. */
export type Timed = 'work' | 'regions' | 'runs' | 'effects' | 'duties' | 'procedures';

/** Groups, in the tables of presences and of regions. */
export const UNCONFIRMED = 'unconfirmed';
export const UNTIMED = 'untimed';

const byLineage = ({ id }: { id: Scope }): readonly string[] => lineage(id);
const byScope = ({ scope }: { scope: Scope }): readonly string[] => lineage(scope);
const isDue = ({ dueAt }: { dueAt: number | null }): boolean => dueAt !== null;

export const KINDS = {
  values: kind('values'),
  regions: kind('regions', groupsOfRegion, isDue),
  work: kind('work', groupsOfWork, isSought),
  runs: kind('runs', byLineage, isDue),
  halts: kind('halts', byLineage),
  presences: kind('presences', groupsOfPresence),
  incidents: kind('incidents', byScope),
  firings: kind('firings'),
  remnants: kind('remnants'),
  effects: kind('effects', byScope, isDue),
  rounds: kind('rounds'),
  chores: kind('chores', ({ round }: Chore) => [round]),
  recalls: kind('recalls'),
  duties: kind('duties', undefined, () => true),
  laps: kind('laps'),
  diversions: kind('diversions'),
  procedures: kind('procedures', undefined, isDue),
} satisfies Record<TableName, unknown>;

function kind<Name extends TableName>(
  name: Name,
  groupsOf?: (row: RowOf<Name>) => readonly string[],
  isOnAgenda?: Name extends Timed ? (row: RowOf<Name>) => boolean : never,
): TableKind<RowOf<Name>, TableName> {
  return { name, groupsOf, isOnAgenda };
}

function isSought(work: Work): boolean {
  return isDue(work) || work.state === Work.State.OFFERED || work.resources.length > 0;
}

function groupsOfRegion({ scope, holds, wants, clocks }: Region): readonly string[] {
  if (holds.length + wants.length + clocks.length === 0) return lineage(scope);
  const isUntimed = clocks.some(({ dueAt, firings }) => dueAt === null && firings === 0);
  return lineage(scope).concat(
    holds.map((mutex) => `holds ${mutex}`),
    wants.map((mutex) => `wants ${mutex}`),
    isUntimed ? UNTIMED : [],
  );
}

function groupsOfWork({ scope, awaits }: Work): readonly string[] {
  return awaits === null ? lineage(scope) : [awaits, ...lineage(scope)];
}

function groupsOfPresence({ id, halted, confirmed }: Presence): readonly string[] {
  return halted && !confirmed ? [UNCONFIRMED, ...lineage(id)] : lineage(id);
}
