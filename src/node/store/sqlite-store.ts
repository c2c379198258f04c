/* eslint-disable @typescript-eslint/require-await -- SQLite is synchronous, and the Store is not. */
import type Database from 'better-sqlite3';
import { Deployment } from '#proto';
import { qualify } from '../../choreography/case/ids.js';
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
import { openDatabase } from './sqlite-file.js';
import type { CaseQuery, Offer, OfferQuery, Store } from './store.js';

const PRUNE_AT_ONCE = 500;
const CASE_COLUMNS =
  'id, schema, key, own, status, incidents, started_at AS startedAt, ended_at AS endedAt';
/** The ids of a case's rows lie between its own id and that followed by "/". */
const OF_CASE = "id > @caseId AND id < @caseId || '/'";

export class SqliteStore implements Store {
  readonly #db: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #commit: (commit: Commit) => void;

  constructor(path: string) {
    this.#db = openDatabase(path);
    this.#commit = this.#db.transaction((commit: Commit) => {
      this.#writeChannels(commit);
      this.#writeCases(commit);
      this.#writeShelf(commit);
      this.#writePresences(commit);
    });
  }

  async restore(): Promise<Saved> {
    type LaneRow = [string, number, number, string, number, number, string];
    const lanes = this.#sql('SELECT * FROM lanes').raw().all() as LaneRow[];
    const needy = this.#sql(
      `SELECT id, schema, task, bytes, due_at AS dueAt, assignee, needs, queued_at AS queuedAt
      FROM agenda WHERE needs IS NOT NULL ORDER BY queued_at`,
    ).all() as (Omit<AgendaRow, 'needs'> & { needs: string })[];
    return {
      lanes: lanes.map(([partner, lane, sent, sentHash, acknowledged, received, receivedHash]) => ({
        partner,
        lane,
        sent: { number: sent, hash: sentHash },
        acknowledged,
        received: { number: received, hash: receivedHash },
      })),
      deployments: this.#column<Buffer>('SELECT body FROM deployments').map((body) =>
        Deployment.decode(body),
      ),
      interrupted: this.#column('SELECT id FROM agenda WHERE due_at < 0'),
      needy: needy.map((row) => ({ ...row, needs: JSON.parse(row.needs) as string[] })),
      absent: this.#column('SELECT agent FROM absences'),
    };
  }

  async load({ cases, keys, outbox }: Query): Promise<Loaded> {
    const byKey = 'SELECT id FROM cases WHERE key = ? AND schema = ? AND own';
    return {
      cases: cases.map((id) => this.#loadCase(id)),
      keys: keys.map(({ schema, key }) => this.#column<string>(byKey, key, schema)[0]),
      outbox: outbox.map((range) => this.#loadBatches(range)),
    };
  }

  async commit(commit: Commit): Promise<void> {
    this.#commit(commit);
  }

  async due(now: number, limit: number): Promise<string[]> {
    const sql = 'SELECT id FROM agenda WHERE due_at BETWEEN 0 AND ? ORDER BY due_at LIMIT ?';
    return this.#column(sql, now, limit);
  }

  async nextDue(): Promise<number> {
    const sql = 'SELECT due_at FROM agenda WHERE due_at >= 0 ORDER BY due_at LIMIT 1';
    return this.#column<number>(sql)[0] ?? Infinity;
  }

  async offers({ tasks, ids, caseId, after = '', limit }: OfferQuery): Promise<Offer[]> {
    const select = (name?: string): Offer[] => {
      const slash = name?.lastIndexOf('/') ?? -1;
      const [schema, task] = [name?.slice(0, slash), name?.slice(slash + 1)];
      const sql = `SELECT id, bytes FROM agenda WHERE ${allOf([
        name === undefined ? 'task IS NOT NULL' : 'task = @task',
        slash >= 0 && "@schema IN (schema, substr(schema, instr(schema, '/') + 1))",
        ids && 'id IN (SELECT value FROM json_each(@ids))',
        caseId !== undefined && OF_CASE,
        after !== '' && 'id > @after',
      ])} ORDER BY id LIMIT @limit`;
      const parameters = { task, schema, ids: JSON.stringify(ids), caseId, after, limit };
      return this.#sql(sql).all(parameters) as Offer[];
    };
    if (!tasks) return select();
    const byId = new Map(tasks.flatMap(select).map((offer) => [offer.id, offer]));
    return [...byId.values()].sort((a, b) => (a.id < b.id ? -1 : 1)).slice(0, limit);
  }

  async duties(assignee: string | undefined, limit: number): Promise<string[]> {
    const whose = assignee === undefined ? 'assignee IS NOT NULL' : 'assignee = @assignee';
    return this.#column(`SELECT id FROM agenda WHERE ${whose} ORDER BY assignee, id LIMIT @limit`, {
      assignee,
      limit,
    });
  }

  async cases({ schemas, status, incidents, before, limit }: CaseQuery): Promise<CaseRow[]> {
    const conditions = allOf([
      schemas && 'schema IN (SELECT value FROM json_each(@schemas))',
      status && 'status = @status',
      // Spelled out, so that SQLite sees that the partial index applies.
      status && status !== 'completed' && "status <> 'completed'",
      incidents && 'incidents > 0',
      before !== undefined && 'id < @before',
    ]);
    const parameters = { schemas: JSON.stringify(schemas), status, before, limit };
    return this.#caseRows(`${conditions} ORDER BY id DESC LIMIT @limit`, parameters);
  }

  async find(idOrKey: string): Promise<CaseRow[]> {
    const byId = this.#caseRows('id = ?', idOrKey);
    return byId.length > 0 ? byId : this.#caseRows('key = ? LIMIT 100', idOrKey);
  }

  async pruneOutbox(lanes: LaneState[], sentBefore: number): Promise<boolean> {
    const prune = this.#sql(`DELETE FROM outbox WHERE at < ? AND rowid IN (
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

  #loadCase(id: string): StoredCase {
    const journal = this.#column<Buffer>(
      'SELECT entry FROM journal WHERE case_id = ? ORDER BY position',
      id,
    );
    const shelf = this.#sql(
      'SELECT sender AS "from", frame AS bytes FROM shelf WHERE case_id = ? ORDER BY position',
    ).all(id) as { from: string; bytes: Buffer | null }[];
    if (shelf.length === 0) return { journal };
    return { journal, shelved: shelf.flatMap(({ from, bytes }) => (bytes ? { from, bytes } : [])) };
  }

  #loadBatches({ partner, lane, first, batches, bytes }: OutboxRange): StoredBatch[] {
    const rows = this.#sql(`SELECT partner, lane, number, bytes FROM outbox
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

  #writeChannels({ at, lanes, batches, deployments }: Commit): void {
    const putLane = this.#sql('REPLACE INTO lanes VALUES (?, ?, ?, ?, ?, ?, ?)');
    for (const { partner, lane, sent, acknowledged, received } of lanes) {
      putLane.run(
        partner,
        lane,
        sent.number,
        sent.hash,
        acknowledged,
        received.number,
        received.hash,
      );
    }
    const putBatch = this.#sql('INSERT INTO outbox VALUES (?, ?, ?, ?, ?)');
    for (const { partner, lane, number, bytes } of batches)
      putBatch.run(partner, lane, number, at, bytes);
    for (const deployment of deployments) {
      this.#sql('REPLACE INTO deployments VALUES (?, ?)').run(
        deployment.id,
        Deployment.encode(deployment).finish(),
      );
    }
  }

  #writeCases({ entries, cases, agenda, offAgenda }: Commit): void {
    const append = this.#sql('INSERT INTO journal (case_id, entry) VALUES (?, ?)');
    for (const { caseId, bytes } of entries) append.run(caseId, bytes);
    const putCase = this.#sql('REPLACE INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?)');
    for (const { id, schema, key, own, status, incidents, startedAt, endedAt } of cases) {
      putCase.run(id, schema, key, Number(own), status, incidents, startedAt, endedAt);
    }
    const list = this.#sql('REPLACE INTO agenda VALUES (?, ?, ?, ?, ?, ?, ?, ?)');
    for (const { id, schema, task, dueAt, assignee, needs, queuedAt, bytes } of agenda) {
      list.run(id, schema, task, dueAt, assignee, needs && JSON.stringify(needs), queuedAt, bytes);
    }
    const unlist = this.#sql('DELETE FROM agenda WHERE id = ?');
    for (const id of offAgenda) unlist.run(id);
  }

  #writeShelf({ shelved, unshelved }: Commit): void {
    for (const { caseId, frames, retryAt } of shelved) {
      const shelve = this.#sql('INSERT INTO shelf (case_id, sender, frame) VALUES (?, ?, ?)');
      this.#sql('DELETE FROM shelf WHERE case_id = ? AND frame IS NULL').run(caseId);
      shelve.run(caseId, null, null);
      for (const { from, bytes } of frames) shelve.run(caseId, from, bytes);
      this.#sql('UPDATE cases SET incidents = max(incidents, 1) WHERE id = ?').run(caseId);
      this.#sql("REPLACE INTO agenda (id, schema, due_at) VALUES (?, '', 0)").run(
        qualify(caseId, ''),
      );
      this.#sql(`UPDATE agenda SET due_at = max(due_at, @retryAt) WHERE ${OF_CASE}`).run({
        caseId,
        retryAt,
      });
    }
    for (const caseId of unshelved) {
      this.#sql('DELETE FROM shelf WHERE case_id = ?').run(caseId);
      this.#sql('DELETE FROM agenda WHERE id = ?').run(qualify(caseId, ''));
    }
  }

  #writePresences({ presences }: Commit): void {
    for (const { agent, away } of presences) {
      this.#sql(
        away ? 'REPLACE INTO absences VALUES (?)' : 'DELETE FROM absences WHERE agent = ?',
      ).run(agent);
      if (away) this.#sql('UPDATE agenda SET due_at = 0 WHERE assignee = ?').run(agent);
    }
  }

  #caseRows(where: string, parameters: unknown): CaseRow[] {
    const rows = this.#sql(`SELECT ${CASE_COLUMNS} FROM cases WHERE ${where}`).all(parameters);
    return (rows as (Omit<CaseRow, 'own'> & { own: number })[]).map((row) => ({
      ...row,
      own: row.own === 1,
    }));
  }

  #column<T>(sql: string, ...parameters: unknown[]): T[] {
    return this.#sql(sql)
      .pluck()
      .all(...parameters) as T[];
  }

  #sql(sql: string): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#db.prepare(sql)));
    return statement;
  }
}

function allOf(conditions: (string | false | undefined)[]): string {
  return conditions.filter(Boolean).join(' AND ') || 'true';
}
