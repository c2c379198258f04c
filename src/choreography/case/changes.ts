import type { Entry, Event, Header, Removal, Standing, Traffic } from '#proto';
import type { ChangeSink } from './table.js';
import type { TableName } from './tables.js';

/** A record that must be found without its case, or without `row`, one that no longer must. */
export interface AgendaChange {
  table: TableName;
  id: string;
  row?: { id: string };
}

/** What one turn has changed in one case. */
export class Changes implements ChangeSink<TableName> {
  readonly agenda: AgendaChange[] = [];
  readonly entry: Entry.$Properties;
  #hasRows = false;

  constructor(
    at: number,
    events: Event[],
    header: Header | null,
    standing: Standing | null,
    traffic: Traffic | null,
  ) {
    // Every key is there from the start, since the encoder is far quicker on objects of one shape.
    this.entry = {
      at,
      events,
      header,
      standing,
      traffic,
      removals: undefined,
      values: undefined,
      regions: undefined,
      work: undefined,
      runs: undefined,
      halts: undefined,
      presences: undefined,
      incidents: undefined,
      firings: undefined,
      remnants: undefined,
      effects: undefined,
      rounds: undefined,
      chores: undefined,
      recalls: undefined,
      duties: undefined,
      laps: undefined,
      diversions: undefined,
      procedures: undefined,
    };
  }

  get isEmpty(): boolean {
    const { events, header, standing, traffic } = this.entry;
    return !this.#hasRows && !events?.length && !(header ?? standing ?? traffic);
  }

  put(table: TableName, row: { id: string }, isOnAgenda: boolean): void {
    this.#append(table, row);
    if (isOnAgenda) this.agenda.push({ table, id: row.id, row });
  }

  remove(table: TableName, id: string): void {
    this.#append('removals', { table, id } satisfies Removal);
  }

  takeOffAgenda(table: TableName, id: string): void {
    this.agenda.push({ table, id, row: undefined });
  }

  #append(list: TableName | 'removals', item: object): void {
    const lists = this.entry as Record<typeof list, object[] | undefined>;
    const items = lists[list];
    if (items) items.push(item);
    else lists[list] = [item];
    this.#hasRows = true;
  }
}
