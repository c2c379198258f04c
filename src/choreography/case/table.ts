import { ROOT, type Scope } from './scope.js';

export interface TableKind<Row, Name extends string = string> {
  name: Name;
  /** The groups through which a row can be found. */
  groupsOf?(row: Row): readonly string[];
  /** Whether a row must be found without loading its case. */
  isOnAgenda?(row: Row): boolean;
}

/** Is told what a turn has changed. */
export interface ChangeSink<Name> {
  put(table: Name, row: { id: string }, isOnAgenda: boolean): void;
  remove(table: Name, id: string): void;
  takeOffAgenda(table: Name, id: string): void;
}

interface Slot<Row> {
  id: string;
  /** Absent from its deletion until that is stored. */
  row: Row | undefined;
  groups: readonly string[];
  isChanged: boolean;
  /** These two say what the store has. */
  isStored: boolean;
  isOnAgenda: boolean;
}

const NONE: readonly never[] = [];

/** One kind of a case's records. It notes what changes, so that a turn stores only that. */
export class Table<Row extends { id: string }, Name extends string = string> {
  size = 0;
  // Most tables of most cases stay empty, so nothing is allocated before it is needed.
  #slots?: Map<string, Slot<Row>>;
  #changed?: Slot<Row>[];
  #members?: Map<string, Set<Slot<Row>>>;

  constructor(private readonly kind: TableKind<Row, Name>) {}

  get(id: string): Row | undefined {
    return this.#slots?.get(id)?.row;
  }

  /** Oldest first. */
  all(): readonly Row[] {
    return this.size === 0 ? NONE : rowsIn(this.#slots);
  }

  inGroup(group: string): readonly Row[] {
    const members = this.#members?.get(group);
    return members ? rowsIn(members) : NONE;
  }

  /** For tables that group their rows by the lineage of a scope. */
  within(scope: Scope): readonly Row[] {
    return scope === ROOT ? this.all() : this.inGroup(scope);
  }

  /** Call it after changing a row too. */
  put(row: Row): void {
    const { id } = row;
    const slots = (this.#slots ??= new Map<string, Slot<Row>>());
    let slot = slots.get(id);
    if (!slot?.row) {
      if (slot) slots.delete(id);
      slot ??= { id, row, groups: NONE, isChanged: false, isStored: false, isOnAgenda: false };
      slots.set(id, slot);
      this.size++;
    }
    slot.row = row;
    this.#note(slot, this.kind.groupsOf?.(row) ?? NONE);
  }

  delete(id: string): void {
    const slot = this.#slots?.get(id);
    if (!slot?.row) return;
    slot.row = undefined;
    this.size--;
    this.#note(slot, NONE);
  }

  /** Drops all rows without storing their removal. */
  forget(): void {
    this.size = 0;
    this.#changed = this.#members = this.#slots = undefined;
  }

  /** A row that came and went within the turn leaves no trace. */
  takeChanges(sink: ChangeSink<Name>): void {
    const changed = this.#changed;
    if (!changed) return;
    const { kind } = this;
    this.#changed = undefined;
    if (this.size === 0) this.#slots = this.#members = undefined;
    for (const slot of changed) {
      const { id, row } = slot;
      const isOnAgenda = row !== undefined && kind.isOnAgenda?.(row) === true;
      if (slot.isOnAgenda && !isOnAgenda) sink.takeOffAgenda(kind.name, id);
      if (row) sink.put(kind.name, row, isOnAgenda);
      else if (slot.isStored) sink.remove(kind.name, id);
      if (!row) this.#slots?.delete(id);
      slot.isChanged = false;
      slot.isStored = true;
      slot.isOnAgenda = isOnAgenda;
    }
  }

  #note(slot: Slot<Row>, groups: readonly string[]): void {
    if (!slot.isChanged) {
      slot.isChanged = true;
      if (this.#changed) this.#changed.push(slot);
      else this.#changed = [slot];
    }
    if (slot.groups.length + groups.length === 0) return;
    const members = (this.#members ??= new Map<string, Set<Slot<Row>>>());
    for (const group of slot.groups) {
      const slots = members.get(group);
      if (!groups.includes(group) && slots?.delete(slot) && slots.size === 0) members.delete(group);
    }
    for (const group of groups) {
      if (!slot.groups.includes(group))
        members.set(group, (members.get(group) ?? new Set()).add(slot));
    }
    slot.groups = groups;
  }
}

function rowsIn<Row>(slots: Map<string, Slot<Row>> | Set<Slot<Row>> | undefined): Row[] {
  const rows: Row[] = [];
  for (const { row } of slots?.values() ?? NONE) if (row) rows.push(row);
  return rows;
}
