import { Deployment } from '#proto';
import { qualify } from '../../choreography/case/ids.js';
import type { LaneState } from '../../choreography/channel/lane.js';
import type { AgendaRow, CaseRow, Commit } from '../../choreography/turn.js';
import { OF_CASE, type Sql } from './sql.js';

/** Makes the function that writes a turn's commit. It must be called within a transaction. */
export function commitWriter(sql: Sql): (commit: Commit) => void {
  const putLanes = sql.inserter('REPLACE INTO lanes', (state: LaneState) => {
    const { partner, lane, sent, acknowledged, received } = state;
    return [partner, lane, sent.number, sent.hash, acknowledged, received.number, received.hash];
  });
  const putBatch = sql.prepare('INSERT INTO outbox VALUES (?, ?, ?, ?, ?)');
  const putDeployments = sql.inserter('REPLACE INTO deployments', (deployment: Deployment) => [
    deployment.id,
    Deployment.encode(deployment).finish(),
  ]);
  // Any failure rolls the whole turn back, so OR FAIL spares SQLite a journal for the statement.
  const append = sql.inserter(
    'INSERT OR FAIL INTO journal (case_id, entry)',
    ({ caseId, bytes }: Commit['entries'][number]) => [caseId, bytes],
  );
  const putCases = sql.inserter('REPLACE INTO cases', (row: CaseRow) => {
    const { id, schema, key, own, status, incidents, startedAt, endedAt } = row;
    return [id, schema, key, Number(own), status, incidents, startedAt, endedAt];
  });
  const list = sql.inserter('REPLACE INTO agenda', (row: AgendaRow) => {
    const { id, schema, task, dueAt, assignee, needs, queuedAt, bytes } = row;
    return [id, schema, task, dueAt, assignee, needs && JSON.stringify(needs), queuedAt, bytes];
  });
  const unlist = sql.prepare('DELETE FROM agenda WHERE id IN (SELECT value FROM json_each(?))');

  return (commit) => {
    putLanes(commit.lanes);
    for (const { partner, lane, number, bytes } of commit.batches)
      putBatch.run(partner, lane, number, commit.at, bytes);
    putDeployments(commit.deployments);
    append(commit.entries);
    putCases(commit.cases);
    list(commit.agenda);
    if (commit.offAgenda.length > 0) unlist.run(JSON.stringify(commit.offAgenda));
    writeShelf(sql, commit);
    writePresences(sql, commit);
  };
}

function writeShelf(sql: Sql, { shelved, unshelved }: Commit): void {
  for (const { caseId, frames, retryAt } of shelved) {
    const shelve = sql.prepare('INSERT INTO shelf (case_id, sender, frame) VALUES (?, ?, ?)');
    sql.prepare('DELETE FROM shelf WHERE case_id = ? AND frame IS NULL').run(caseId);
    shelve.run(caseId, null, null);
    for (const { from, bytes } of frames) shelve.run(caseId, from, bytes);
    sql.prepare('UPDATE cases SET incidents = max(incidents, 1) WHERE id = ?').run(caseId);
    sql
      .prepare("REPLACE INTO agenda (id, schema, due_at) VALUES (?, '', 0)")
      .run(qualify(caseId, ''));
    sql.prepare(`UPDATE agenda SET due_at = max(due_at, @retryAt) WHERE ${OF_CASE}`).run({
      caseId,
      retryAt,
    });
  }
  for (const caseId of unshelved) {
    sql.prepare('DELETE FROM shelf WHERE case_id = ?').run(caseId);
    sql.prepare('DELETE FROM agenda WHERE id = ?').run(qualify(caseId, ''));
  }
}

function writePresences(sql: Sql, { presences }: Commit): void {
  for (const { agent, away } of presences) {
    sql
      .prepare(away ? 'REPLACE INTO absences VALUES (?)' : 'DELETE FROM absences WHERE agent = ?')
      .run(agent);
    if (away) sql.prepare('UPDATE agenda SET due_at = 0 WHERE assignee = ?').run(agent);
  }
}
