import {
  Entry,
  Event,
  type Halt,
  type Header,
  type Incident,
  type Presence,
  type Region,
  type Run,
  type Standing,
  type Value,
  type Work,
} from '#proto';
import { lineage, ROOT, type Scope } from './scope.js';
import { Table } from './table.js';

const TABLES = ['values', 'regions', 'work', 'runs', 'halts', 'presences', 'incidents'] as const;
type TableName = (typeof TABLES)[number];

export const UNCONFIRMED = 'unconfirmed';

/** All that one organization knows of one case. It is stored as a journal of changes. */
export class CaseState {
  readonly values = new Table<Value>();
  readonly regions = new Table<Region>(({ scope, holds, wants }) => [
    ...lineage(scope),
    ...holds.map((mutex) => `holds ${mutex}`),
    ...wants.map((mutex) => `wants ${mutex}`),
  ]);
  readonly work = new Table<Work>(({ scope, awaits }) =>
    awaits === null ? lineage(scope) : [awaits, ...lineage(scope)],
  );
  readonly runs = new Table<Run>(({ id }) => lineage(id));
  readonly halts = new Table<Halt>(({ id }) => lineage(id));
  readonly presences = new Table<Presence>(({ id, halted, confirmed }) =>
    halted && !confirmed ? [UNCONFIRMED, ...lineage(id)] : lineage(id),
  );
  readonly incidents = new Table<Incident>(({ scope }) => lineage(scope));
  /** How each finished piece of work ended, so that a repeated completion gets the same answer. */
  readonly outcomes = new Map<string, 'completed' | 'withdrawn'>();

  /** Absent for a case of which this organization knows nothing, or only that it has ended. */
  header: Header | null = null;
  standing: Standing = { told: [], end: null, closed: false };
  endedAt?: number;
  journalBytes = 0;

  #events: Event[] = [];
  #stored: Pick<CaseState, 'header' | 'standing'> = { header: null, standing: this.standing };

  constructor(
    readonly id: string,
    journal: readonly Uint8Array[] = [],
  ) {
    if (journal.length === 0) return;
    for (const bytes of journal) this.#replay(bytes);
    this.takeChanges(0);
  }

  record(event: Event): void {
    this.#events.push(event);
    if (event.work === null) return;
    if (event.kind === Event.Kind.COMPLETED) this.outcomes.set(event.work, 'completed');
    if (event.kind === Event.Kind.WITHDRAWN) this.outcomes.set(event.work, 'withdrawn');
  }

  isHalted(scope: Scope): boolean {
    if (this.presences.size === 0) return false;
    return [ROOT, ...lineage(scope)].some((each) => this.presences.get(each)?.halted);
  }

  /** What has changed since the last call, and which stored rows that replaces. */
  takeChanges(at: number): { entry: Entry; replaced: Set<string> } | undefined {
    const { header, standing } = this;
    const entry = new Entry();
    const replaced = new Set<string>();
    entry.at = at;
    entry.events = this.#events;
    if (header !== this.#stored.header) entry.header = header;
    if (standing !== this.#stored.standing) entry.standing = standing;
    let changed = entry.events.length > 0 || !!entry.header || !!entry.standing;

    for (const table of TABLES) {
      const changes = this[table].takeChanges();
      (entry[table] as unknown) = changes.rows;
      for (const id of changes.removed) entry.removals.push({ table, id });
      for (const id of changes.replaced) replaced.add(id);
      changed ||= changes.rows.length + changes.removed.length > 0;
    }
    this.#events = [];
    this.#stored = { header, standing };
    return changed ? { entry, replaced } : undefined;
  }

  #replay(bytes: Uint8Array): void {
    const entry = Entry.decode(bytes);
    this.journalBytes += bytes.length;
    this.header = entry.header ?? this.header;
    this.standing = entry.standing ?? this.standing;
    if (entry.standing?.closed) this.endedAt = entry.at;
    for (const table of TABLES) {
      for (const row of entry[table]) (this[table] as unknown as Table<typeof row>).put(row);
    }
    for (const { table, id } of entry.removals) this[table as TableName].delete(id);
    for (const event of entry.events) this.record(event);
  }
}
