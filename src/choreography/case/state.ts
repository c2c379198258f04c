import type * as stored from '#proto';
import { Effect, Entry, Event } from '#proto';
import { lineage, ROOT, type Scope } from './scope.js';
import { type Changes, Table } from './table.js';

/** What only a running case needs. The entry that closes it stands for their removal. */
const PASSING = ['firings', 'remnants', 'effects', 'laps', 'diversions', 'presences'] as const;
const TABLES = [
  ...['values', 'regions', 'work', 'runs', 'halts', 'incidents', 'duties', 'procedures'],
  ...['rounds', 'chores', 'recalls'],
  ...PASSING,
] as readonly TableName[];

export type TableName = {
  [Name in keyof Entry]-?: Entry[Name] extends { id: string }[] ? Name : never;
}[Exclude<keyof Entry, 'removals'>];

export type RowOf<Name extends TableName> = Entry[Name][number];

/** Groups, in the tables of presences and of regions. */
export const UNCONFIRMED = 'unconfirmed';
export const UNTIMED = 'untimed';

const { COMPLETED, FAILED, SKIPPED, WITHDRAWN, ROLLED_BACK, STARTED } = Event.Kind;
const ENDINGS = new Set([COMPLETED, FAILED, SKIPPED, WITHDRAWN, ROLLED_BACK]);
const FRESH: stored.Standing = {
  told: [],
  end: null,
  closed: false,
  pauses: [],
  committed: null,
  withheld: [],
};
const NO_TRAFFIC: stored.Traffic = { sent: 0, received: 0 };

const byLineage = ({ id }: { id: Scope }): string[] => lineage(id);
const byScope = ({ scope }: { scope: Scope }): string[] => lineage(scope);

/** All that one organization knows of one case. It is stored as a journal of changes. */
export class CaseState {
  readonly values = new Table<stored.Value>();
  readonly regions = new Table(groupsOfRegion);
  readonly work = new Table(groupsOfWork);
  readonly runs = new Table<stored.Run>(byLineage);
  readonly halts = new Table<stored.Halt>(byLineage);
  readonly presences = new Table(groupsOfPresence);
  readonly incidents = new Table<stored.Incident>(byScope);
  readonly firings = new Table<stored.Firing>();
  readonly remnants = new Table<stored.Remnant>();
  readonly effects = new Table<stored.Effect>(byScope);
  readonly rounds = new Table<stored.Round>();
  readonly chores = new Table(groupsOfChore);
  readonly recalls = new Table<stored.PendingRecall>();
  readonly duties = new Table<stored.Duty>();
  readonly laps = new Table<stored.Laps>();
  readonly diversions = new Table<stored.Diversion>();
  readonly procedures = new Table<stored.Procedure>();
  /** The event that ended each piece of work, in order. The case's start is under its input. */
  readonly endings = new Map<string, Event>();

  /** Absent for a case of which this organization knows nothing, or only that it has ended. */
  header: stored.Header | null = null;
  /** These two are replaced, never changed in place. */
  standing = FRESH;
  traffic = NO_TRAFFIC;
  endedAt?: number;
  journalBytes = 0;

  #events: Event[] = [];
  #stored: Pick<CaseState, 'header' | 'standing' | 'traffic'> = {
    header: null,
    standing: FRESH,
    traffic: NO_TRAFFIC,
  };

  constructor(
    readonly id: string,
    journal: readonly Uint8Array[] = [],
  ) {
    if (journal.length === 0) return;
    for (const bytes of journal) {
      this.journalBytes += bytes.length;
      this.replay(Entry.decode(bytes));
    }
    this.takeChanges(0);
  }

  record(event: Event): void {
    this.#events.push(event);
    if (event.work !== null && ENDINGS.has(event.kind)) this.endings.set(event.work, event);
    if (event.kind === STARTED) this.endings.set(INPUT, event);
  }

  /** Takes back the last event, of an action that was then refused. */
  retractEvent(): void {
    this.#events.pop();
  }

  /** Whether a result for this work has counted. Nothing if the work has not ended. */
  hasCounted(work: string): boolean | undefined {
    const kind = this.endings.get(work)?.kind;
    return kind && (kind === COMPLETED || kind === FAILED);
  }

  amend(change: Partial<stored.Standing>): void {
    const { told, end, closed, pauses, committed, withheld } = this.standing;
    this.standing = { told, end, closed, pauses, committed, withheld, ...change };
  }

  close(at: number): void {
    for (const table of PASSING) this[table].forget();
    this.endedAt = at;
  }

  /** Withdrawn work whose worker has yet to report. */
  settling(): stored.Effect[] {
    return this.effects.all().filter(({ state }) => state === Effect.State.SETTLING);
  }

  get isPaused(): boolean {
    return this.standing.pauses.length > 0;
  }

  isHalted(scope: Scope): boolean {
    if (this.presences.size === 0) return false;
    return [ROOT, ...lineage(scope)].some((each) => this.presences.get(each)?.halted);
  }

  /** What has changed since the last call: as an entry, and table by table. */
  takeChanges(at: number): StateChanges | undefined {
    const { header, standing, traffic } = this;
    const removals: stored.Removal[] = [];
    const entry: Entry.$Properties = { at, events: this.#events, removals };
    if (header !== this.#stored.header) entry.header = header;
    if (standing !== this.#stored.standing) entry.standing = standing;
    if (traffic !== this.#stored.traffic) entry.traffic = traffic;

    const tables: StateChanges['tables'] = [];
    for (const table of TABLES) {
      const changes = this[table].takeChanges();
      if (!changes) continue;
      (entry[table] as unknown) = changes.rows;
      for (const id of changes.removed) removals.push({ table, id });
      tables.push({ table, changes });
    }
    const hasNews =
      tables.length + this.#events.length > 0 ||
      !!(entry.header ?? entry.standing ?? entry.traffic);
    this.#events = [];
    this.#stored = { header, standing, traffic };
    return hasNews ? { entry, tables } : undefined;
  }

  replay(entry: Entry): void {
    this.header = entry.header ?? this.header;
    this.standing = entry.standing ?? this.standing;
    this.traffic = entry.traffic ?? this.traffic;
    for (const table of TABLES) {
      for (const row of entry[table]) (this[table] as unknown as Table<typeof row>).put(row);
    }
    for (const { table, id } of entry.removals) this[table as TableName].delete(id);
    for (const event of entry.events) this.record(event);
    if (entry.standing?.closed) this.close(entry.at);
  }
}

export interface StateChanges {
  entry: Entry.$Properties;
  tables: { table: TableName; changes: Changes<RowOf<TableName>> }[];
}

/** Stands for the writer of a case's input. */
export const INPUT = 'input';

function groupsOfRegion({ scope, holds, wants, clocks }: stored.Region): string[] {
  const groups = lineage(scope);
  for (const mutex of holds) groups.push(`holds ${mutex}`);
  for (const mutex of wants) groups.push(`wants ${mutex}`);
  if (clocks.some(({ dueAt, firings }) => dueAt === null && firings === 0)) groups.push(UNTIMED);
  return groups;
}

function groupsOfWork({ scope, awaits }: stored.Work): string[] {
  return awaits === null ? lineage(scope) : [awaits, ...lineage(scope)];
}

function groupsOfPresence({ id, halted, confirmed }: stored.Presence): string[] {
  return halted && !confirmed ? [UNCONFIRMED, ...lineage(id)] : lineage(id);
}

function groupsOfChore({ round }: stored.Chore): string[] {
  return [round];
}
