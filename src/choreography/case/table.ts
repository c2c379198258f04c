import { ROOT, type Scope } from './scope.js';

export interface Changes<Row> {
  rows: Row[];
  removed: string[];
  /** For each changed id, whether the store had it before. */
  wasStored: ReadonlyMap<string, boolean>;
}

/** One kind of a case's records. It notes what changes, so that a turn stores only that. */
export class Table<Row extends { id: string }> {
  // Most tables of most cases stay empty, so nothing is allocated before it is needed.
  #rows?: Map<string, Row>;
  #changed?: Map<string, boolean>;
  #members?: Map<string, Set<string>>;
  #memberships?: Map<string, string[]>;

  constructor(private readonly groupsOf?: (row: Row) => string[]) {}

  get size(): number {
    return this.#rows?.size ?? 0;
  }

  get(id: string): Row | undefined {
    return this.#rows?.get(id);
  }

  /** In the order in which they were first put. */
  all(): Row[] {
    return this.#rows ? [...this.#rows.values()] : [];
  }

  inGroup(group: string): Row[] {
    const rows: Row[] = [];
    for (const id of this.#members?.get(group) ?? []) rows.push(this.get(id) as Row);
    return rows;
  }

  /** For tables that group their rows by the lineage of a scope. */
  within(scope: Scope): Row[] {
    return scope === ROOT ? this.all() : this.inGroup(scope);
  }

  /** Call it after changing a row too. */
  put(row: Row): void {
    this.#note(row.id);
    (this.#rows ??= new Map()).set(row.id, row);
    if (this.groupsOf) this.#regroup(row.id, this.groupsOf(row));
  }

  delete(id: string): void {
    if (!this.#rows?.has(id)) return;
    this.#note(id);
    this.#rows.delete(id);
    this.#regroup(id, []);
  }

  /** Drops all rows, and stores no trace of that. */
  forget(): void {
    this.#rows = this.#changed = this.#members = this.#memberships = undefined;
  }

  /** A row that came and went within the turn is in neither list. */
  takeChanges(): Changes<Row> | undefined {
    const wasStored = this.#changed;
    if (!wasStored) return undefined;
    this.#changed = undefined;
    const changes: Changes<Row> = { rows: [], removed: [], wasStored };
    for (const id of wasStored.keys()) {
      const row = this.get(id);
      if (row) changes.rows.push(row);
      else if (wasStored.get(id)) changes.removed.push(id);
    }
    return changes.rows.length + changes.removed.length > 0 ? changes : undefined;
  }

  #note(id: string): void {
    this.#changed ??= new Map();
    if (!this.#changed.has(id)) this.#changed.set(id, this.get(id) !== undefined);
  }

  #regroup(id: string, groups: string[]): void {
    const before = this.#memberships?.get(id);
    if (!before && groups.length === 0) return;
    const members = (this.#members ??= new Map<string, Set<string>>());
    for (const group of before ?? []) {
      const ids = members.get(group);
      if (!groups.includes(group) && ids?.delete(id) && ids.size === 0) members.delete(group);
    }
    for (const group of groups) members.set(group, (members.get(group) ?? new Set()).add(id));
    this.#memberships ??= new Map();
    if (groups.length > 0) this.#memberships.set(id, groups);
    else this.#memberships.delete(id);
  }
}
