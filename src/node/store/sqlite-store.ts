/* eslint-disable @typescript-eslint/require-await -- SQLite is synchronous, and the Store is not. */
import type Database from 'better-sqlite3';
import { Deployment } from '#proto';
import { STATUSES } from '../../api/types.js';
import { namesTask } from '../../choreography/catalog.js';
import type { LaneState, OutboxRange, StoredBatch } from '../../choreography/channel/lane.js';
import type {
  AgendaRow,
  CaseRow,
  Commit,
  Loaded,
  Query,
  Saved,
  StoredCase,
} from '../../choreography/turn.js';
import { at } from '../../schema/graph.js';
import { allOf, OF_CASE, Sql } from './sql.js';
import { openDatabase } from './sqlite-file.js';
import { commitWriter } from './sqlite-writer.js';
import type { CaseQuery, Offer, OfferQuery, Store } from './store.js';

const PRUNE_AT_ONCE = 500;
const CASE_COLUMNS =
  'id, schema, key, own, status, incidents, started_at AS startedAt, ended_at AS endedAt';

export class SqliteStore implements Store {
  readonly #db: Database.Database;
  readonly #sql: Sql;
  readonly #commit: (commit: Commit) => void;

  constructor(path: string) {
    this.#db = openDatabase(path);
    this.#sql = new Sql(this.#db);
    this.#commit = this.#db.transaction(commitWriter(this.#sql));
  }

  async restore(): Promise<Saved> {
    type LaneRow = [string, number, number, string, number, number, string];
    const lanes = this.#sql.prepare('SELECT * FROM lanes').raw().all() as LaneRow[];
    const needy = this.#sql
      .prepare(
        `SELECT id, schema, task, bytes, due_at AS dueAt, assignee, needs, queued_at AS queuedAt
      FROM agenda WHERE needs IS NOT NULL ORDER BY queued_at`,
      )
      .all() as (Omit<AgendaRow, 'needs'> & { needs: string })[];
    return {
      lanes: lanes.map(([partner, lane, sent, sentHash, acknowledged, received, receivedHash]) => ({
        partner,
        lane,
        sent: { number: sent, hash: sentHash },
        acknowledged,
        received: { number: received, hash: receivedHash },
      })),
      deployments: this.#sql
        .column<Buffer>('SELECT body FROM deployments')
        .map((body) => Deployment.decode(body)),
      interrupted: this.#sql.column('SELECT id FROM agenda WHERE due_at < 0'),
      needy: needy.map((row) => ({ ...row, needs: JSON.parse(row.needs) as string[] })),
      absent: this.#sql.column('SELECT agent FROM absences'),
    };
  }

  async load({ cases, keys, outbox }: Query): Promise<Loaded> {
    const byKey = 'SELECT id FROM cases WHERE key = ? AND schema = ? AND own';
    return {
      cases: this.#loadCases(cases),
      keys: keys.map(({ schema, key }) => this.#sql.column<string>(byKey, key, schema)[0]),
      outbox: outbox.map((range) => this.#loadBatches(range)),
    };
  }

  async commit(commit: Commit): Promise<void> {
    this.#commit(commit);
  }

  async due(now: number, limit: number): Promise<string[]> {
    const sql = 'SELECT id FROM agenda WHERE due_at BETWEEN 0 AND ? ORDER BY due_at LIMIT ?';
    return this.#sql.column(sql, now, limit);
  }

  async nextDue(): Promise<number> {
    const sql = 'SELECT due_at FROM agenda WHERE due_at >= 0 ORDER BY due_at LIMIT 1';
    return this.#sql.column<number>(sql)[0] ?? Infinity;
  }

  async offers(query: OfferQuery): Promise<Offer[]> {
    const { tasks, ids, caseId, after = '', limit } = query;
    const select = (of?: { task: string; schema: string }): Offer[] => {
      const sql = `SELECT id, bytes FROM agenda WHERE ${allOf([
        of ? 'task = @task AND schema = @schema' : 'task IS NOT NULL',
        ids && 'id IN (SELECT value FROM json_each(@ids))',
        caseId !== undefined && OF_CASE,
        after !== '' && 'id > @after',
      ])} ORDER BY id LIMIT @limit`;
      const parameters = { ...of, ids: JSON.stringify(ids), caseId, after, limit };
      return this.#sql.prepare(sql).all(parameters) as Offer[];
    };
    if (!tasks) return select();
    const found = tasks.flatMap((name) => this.#offeredAs(name)).flatMap(select);
    const byId = new Map(found.map((offer) => [offer.id, offer]));
    return [...byId.values()].sort((a, b) => (a.id < b.id ? -1 : 1)).slice(0, limit);
  }

  async duties(assignee: string | undefined, limit: number): Promise<string[]> {
    const whose = assignee === undefined ? 'assignee IS NOT NULL' : 'assignee = @assignee';
    return this.#sql.column(
      `SELECT id FROM agenda WHERE ${whose} ORDER BY assignee, id LIMIT @limit`,
      {
        assignee,
        limit,
      },
    );
  }

  async cases({ schemas, status, incidents, before, limit }: CaseQuery): Promise<CaseRow[]> {
    // SQLite reads the newest of each status and schema, and stops at the limit in each.
    const index = incidents ? 'cases_with_incidents' : 'cases_by_status';
    const newest = `SELECT id FROM cases INDEXED BY ${index} WHERE ${allOf([
      'status IN (SELECT value FROM json_each(@statuses))',
      'schema IN (SELECT value FROM json_each(@schemas))',
      incidents && 'incidents > 0',
      before !== undefined && 'id < @before',
    ])} ORDER BY id DESC LIMIT @limit`;
    const statuses = JSON.stringify(status ? [status] : STATUSES);
    const parameters = { statuses, schemas: JSON.stringify(schemas), before, limit };
    return this.#caseRows(`id IN (${newest}) ORDER BY id DESC`, parameters);
  }

  async find(idOrKey: string): Promise<CaseRow[]> {
    const byId = this.#caseRows('id = ?', idOrKey);
    return byId.length > 0 ? byId : this.#caseRows('key = ? LIMIT 100', idOrKey);
  }

  async pruneOutbox(lanes: LaneState[], sentBefore: number): Promise<boolean> {
    const prune = this.#sql.prepare(`DELETE FROM outbox WHERE at < ? AND rowid IN (
      SELECT rowid FROM outbox WHERE partner = ? AND lane = ? AND number <= ? ORDER BY number LIMIT ?)`);
    const pruneAll = this.#db.transaction(() =>
      lanes.map(({ partner, lane, acknowledged }) =>
        prune.run(sentBefore, partner, lane, acknowledged, PRUNE_AT_ONCE),
      ),
    );
    return pruneAll().some(({ changes }) => changes === PRUNE_AT_ONCE);
  }

  async close(): Promise<void> {
    this.#db.close();
  }

  /** Steps through the index from one schema to the next, without reading the offers between. */
  #offeredAs(name: string): { task: string; schema: string }[] {
    const task = name.slice(name.lastIndexOf('/') + 1);
    const sql = 'SELECT schema FROM agenda WHERE task = ? AND schema > ? ORDER BY schema LIMIT 1';
    const after = (schema: string): string | undefined =>
      this.#sql.column<string>(sql, task, schema)[0];
    const found = [];
    for (let schema = after(''); schema !== undefined; schema = after(schema)) {
      if (namesTask(name, schema, task)) found.push({ task, schema });
    }
    return found;
  }

  #loadCases(ids: string[]): StoredCase[] {
    if (ids.length === 0) return [];
    const cases = ids.map((): StoredCase => ({ journal: [] }));
    // The index has each case's rows in order. An ORDER BY would copy them all to sort them.
    const ofEach = (table: string, columns: string): unknown[] =>
      this.#sql
        .prepare(
          `SELECT key, ${columns} FROM json_each(?)
        CROSS JOIN ${table} INDEXED BY ${table}_by_case ON case_id = value`,
        )
        .raw()
        .all(JSON.stringify(ids));
    for (const [index, entry] of ofEach('journal', 'entry') as [number, Buffer][])
      at(cases, index).journal.push(entry);
    type ShelfRow = [number, string, Buffer | null];
    for (const [index, from, bytes] of ofEach('shelf', 'sender, frame') as ShelfRow[]) {
      const shelved = (at(cases, index).shelved ??= []);
      if (bytes) shelved.push({ from, bytes });
    }
    return cases;
  }

  #loadBatches({ partner, lane, first, batches, bytes }: OutboxRange): StoredBatch[] {
    const rows = this.#sql.prepare(`SELECT partner, lane, number, bytes FROM outbox
      WHERE partner = ? AND lane = ? AND number >= ? ORDER BY number LIMIT ?`);
    const found = [];
    let room = bytes;
    for (const batch of rows.iterate(partner, lane, first, batches) as Iterable<StoredBatch>) {
      found.push(batch);
      room -= batch.bytes.length;
      if (room <= 0) break;
    }
    return found;
  }

  #caseRows(where: string, parameters: unknown): CaseRow[] {
    const rows = this.#sql
      .prepare(`SELECT ${CASE_COLUMNS} FROM cases WHERE ${where}`)
      .all(parameters);
    return (rows as (Omit<CaseRow, 'own'> & { own: number })[]).map((row) => ({
      ...row,
      own: row.own === 1,
    }));
  }
}
