import type * as stored from '#proto';
import { Effect, Entry, Event } from '#proto';
import { Changes } from './changes.js';
import { lineage, ROOT, type Scope } from './scope.js';
import { Table } from './table.js';
import { KINDS, type RowOf, type TableName } from './tables.js';

/** What only a running case needs. The entry that closes it stands for their removal. */
const PASSING = ['firings', 'remnants', 'effects', 'laps', 'diversions', 'presences'] as const;
const TABLES = Object.keys(KINDS) as TableName[];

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

/** All that one organization knows of one case. It is stored as a journal of changes. */
export class CaseState {
  readonly values = new Table(KINDS.values);
  readonly regions = new Table(KINDS.regions);
  readonly work = new Table(KINDS.work);
  readonly runs = new Table(KINDS.runs);
  readonly halts = new Table(KINDS.halts);
  readonly presences = new Table(KINDS.presences);
  readonly incidents = new Table(KINDS.incidents);
  readonly firings = new Table(KINDS.firings);
  readonly remnants = new Table(KINDS.remnants);
  readonly effects = new Table(KINDS.effects);
  readonly rounds = new Table(KINDS.rounds);
  readonly chores = new Table(KINDS.chores);
  readonly recalls = new Table(KINDS.recalls);
  readonly duties = new Table(KINDS.duties);
  readonly laps = new Table(KINDS.laps);
  readonly diversions = new Table(KINDS.diversions);
  readonly procedures = new Table(KINDS.procedures);
  /** The event that ended each piece of work, in order. The case's start is under its input. */
  readonly endings = new Map<string, Event>();

  /** Absent for a case of which this organization knows nothing, or only that it has ended. */
  header: stored.Header | null = null;
  /** These two are replaced, never changed in place. */
  standing = FRESH;
  traffic = NO_TRAFFIC;
  endedAt?: number;
  journalBytes = 0;

  readonly #tables = TABLES.map((table) => this[table]);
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
    const isHalted = (each: Scope): boolean => this.presences.get(each)?.halted === true;
    return isHalted(ROOT) || lineage(scope).some(isHalted);
  }

  /** What has changed since the last call. */
  takeChanges(at: number): Changes | undefined {
    const { header, standing, traffic } = this;
    const stored = this.#stored;
    const changes = new Changes(
      at,
      this.#events,
      header === stored.header ? null : header,
      standing === stored.standing ? null : standing,
      traffic === stored.traffic ? null : traffic,
    );
    for (const table of this.#tables) table.takeChanges(changes);
    this.#events = [];
    this.#stored = { header, standing, traffic };
    return changes.isEmpty ? undefined : changes;
  }

  replay(entry: Entry): void {
    this.header = entry.header ?? this.header;
    this.standing = entry.standing ?? this.standing;
    this.traffic = entry.traffic ?? this.traffic;
    for (const table of TABLES) {
      for (const row of entry[table]) (this[table] as Table<RowOf<TableName>, TableName>).put(row);
    }
    for (const { table, id } of entry.removals) this[table as TableName].delete(id);
    for (const event of entry.events) this.record(event);
    if (entry.standing?.closed) this.close(entry.at);
  }
}

/** Stands for the writer of a case's input. */
export const INPUT = 'input';
