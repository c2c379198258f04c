import { closeSync, existsSync, openSync } from 'node:fs';
import Database from 'better-sqlite3';
import { messageOf, TuttiError } from '../../api/errors.js';

/** Each entry takes the store from one version to the next. Released entries never change. */
const MIGRATIONS = [
  `
  CREATE TABLE deployments (id TEXT PRIMARY KEY, body BLOB NOT NULL);

  CREATE TABLE lanes (
    partner TEXT NOT NULL, lane INTEGER NOT NULL,
    sent INTEGER NOT NULL, sent_hash TEXT NOT NULL, acknowledged INTEGER NOT NULL,
    received INTEGER NOT NULL, received_hash TEXT NOT NULL,
    PRIMARY KEY (partner, lane)
  ) WITHOUT ROWID;

  CREATE TABLE outbox (
    partner TEXT NOT NULL, lane INTEGER NOT NULL, number INTEGER NOT NULL,
    at INTEGER NOT NULL, bytes BLOB NOT NULL
  );
  CREATE UNIQUE INDEX outbox_order ON outbox (partner, lane, number);

  CREATE TABLE journal (position INTEGER PRIMARY KEY, case_id TEXT NOT NULL, entry BLOB NOT NULL);
  CREATE INDEX journal_by_case ON journal (case_id);

  CREATE TABLE cases (
    id TEXT PRIMARY KEY, schema TEXT NOT NULL, key TEXT, own INTEGER NOT NULL,
    status TEXT NOT NULL, incidents INTEGER NOT NULL, started_at INTEGER NOT NULL, ended_at INTEGER
  ) WITHOUT ROWID;
  CREATE INDEX cases_by_key ON cases (key) WHERE key IS NOT NULL;
  CREATE INDEX cases_by_status ON cases (status, id) WHERE status <> 'completed';
  CREATE INDEX cases_with_incidents ON cases (id) WHERE incidents > 0;

  CREATE TABLE agenda (
    id TEXT PRIMARY KEY, schema TEXT NOT NULL, task TEXT, due_at INTEGER,
    assignee TEXT, needs TEXT, queued_at INTEGER, bytes INTEGER
  ) WITHOUT ROWID;
  CREATE INDEX agenda_by_time ON agenda (due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX agenda_by_task ON agenda (task, id, bytes) WHERE task IS NOT NULL;
  CREATE INDEX agenda_offers ON agenda (id, bytes) WHERE task IS NOT NULL;
  CREATE INDEX agenda_duties ON agenda (assignee, id) WHERE assignee IS NOT NULL;
  CREATE INDEX agenda_needs ON agenda (queued_at) WHERE needs IS NOT NULL;

  CREATE TABLE absences (agent TEXT PRIMARY KEY);

  -- A row without a frame only marks its case as set aside.
  CREATE TABLE shelf (position INTEGER PRIMARY KEY, case_id TEXT NOT NULL, sender TEXT, frame BLOB);
  CREATE INDEX shelf_by_case ON shelf (case_id);
  `,
  `
  DROP INDEX cases_by_status;
  CREATE INDEX cases_by_status ON cases (status, schema, id);
  DROP INDEX agenda_by_task;
  CREATE INDEX agenda_by_task ON agenda (task, schema, id, bytes) WHERE task IS NOT NULL;
  `,
];

/** Opens the store for this process alone, with every commit synced, at the newest version. */
export function openDatabase(path: string): Database.Database {
  let db: Database.Database | undefined;
  try {
    // SQLite gives its other files the mode of this one.
    createPrivately(path);
    db = new Database(path, { timeout: 0 });
    // Twice the usual, for fewer writes and less waste. An existing store keeps its size.
    db.pragma('page_size = 8192');
    // The operating system holds this lock, so it goes with the process however that ends.
    db.pragma('locking_mode = EXCLUSIVE');
    db.pragma('journal_mode = WAL');
    db.pragma('synchronous = FULL');
    // Without this, a sync on macOS stops at the drive's cache.
    db.pragma('fullfsync = ON');
    db.pragma('wal_autocheckpoint = 2000');
    migrate(db);
    // Only now, since a migration may sort more than fits in memory.
    db.pragma('temp_store = MEMORY');
    return db;
  } catch (error) {
    db?.close();
    if ((error as { code?: string }).code === 'SQLITE_BUSY') {
      throw new TuttiError('conflict', `Another daemon is already running on ${path}.`);
    }
    throw new TuttiError('unavailable', `Cannot open ${path}: ${messageOf(error)}.`);
  }
}

/** Closing any handle on a file drops this process's locks on it, so an existing one is left be. */
function createPrivately(path: string): void {
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
}

function migrate(db: Database.Database): void {
  const version = db.pragma('user_version', { simple: true }) as number;
  if (version > MIGRATIONS.length) {
    throw new Error(`a newer Tutti wrote it (store version ${version}), so upgrade this one`);
  }
  db.transaction(() => {
    for (const migration of MIGRATIONS.slice(version)) db.exec(migration);
    if (version < MIGRATIONS.length) db.pragma(`user_version = ${MIGRATIONS.length}`);
  }).exclusive();
}
