import { ROOT, type Scope } from './scope.js';

/** One kind of a case's records. It notes what changes, so that a turn stores only that. */
export class Table<Row extends { id: string }> {
  readonly #rows = new Map<string, Row>();
  /** For each changed id, whether the store has it. */
  #changed?: Map<string, boolean>;
  #members?: Map<string, Set<string>>;
  #memberships?: Map<string, string[]>;

  constructor(private readonly groupsOf: (row: Row) => string[] = () => []) {}

  get size(): number {
    return this.#rows.size;
  }

  get(id: string): Row | undefined {
    return this.#rows.get(id);
  }

  all(): Row[] {
    return [...this.#rows.values()];
  }

  inGroup(group: string): Row[] {
    const ids = this.#members?.get(group);
    return ids ? Array.from(ids, (id) => this.#rows.get(id) as Row) : [];
  }

  /** For tables that group their rows by the lineage of a scope. */
  within(scope: Scope): Row[] {
    return scope === ROOT ? this.all() : this.inGroup(scope);
  }

  /** Call it after changing a row too. */
  put(row: Row): void {
    this.#note(row.id);
    this.#rows.set(row.id, row);
    this.#regroup(row.id, this.groupsOf(row));
  }

  delete(id: string): void {
    if (!this.#rows.has(id)) return;
    this.#note(id);
    this.#rows.delete(id);
    this.#regroup(id, []);
  }

  /** A row that came and went within the turn is in neither list. */
  takeChanges(): Changes<Row> {
    const changes: Changes<Row> = { rows: [], removed: [], replaced: [] };
    for (const [id, stored] of this.#changed ?? []) {
      const row = this.#rows.get(id);
      if (row) changes.rows.push(row);
      if (stored) (row ? changes.replaced : changes.removed).push(id);
    }
    this.#changed = undefined;
    return changes;
  }

  #note(id: string): void {
    this.#changed ??= new Map();
    if (!this.#changed.has(id)) this.#changed.set(id, this.#rows.has(id));
  }

  #regroup(id: string, groups: string[]): void {
    const before = this.#memberships?.get(id) ?? [];
    if (before.length + groups.length === 0) return;
    const members = (this.#members ??= new Map<string, Set<string>>());
    for (const group of before) {
      const ids = members.get(group);
      if (!groups.includes(group) && ids?.delete(id) && ids.size === 0) members.delete(group);
    }
    for (const group of groups) members.set(group, (members.get(group) ?? new Set()).add(id));
    this.#memberships ??= new Map();
    if (groups.length > 0) this.#memberships.set(id, groups);
    else this.#memberships.delete(id);
  }
}

export interface Changes<Row> {
  rows: Row[];
  /** The ids among `rows` that the store had before. */
  replaced: string[];
  removed: string[];
}
