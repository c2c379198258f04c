import { Deployment } from '#proto';
import { qualify, unqualify } from '../choreography/case/ids.js';
import type { LaneState, OutboxRange, StoredBatch } from '../choreography/channel/lane.js';
import type {
  AgendaRow,
  CaseRow,
  Commit,
  Loaded,
  Query,
  Saved,
  ShelvedFrame,
} from '../choreography/turn.js';

/** A store in memory. It keeps bytes, as a real one does, so a crashed peer gets back only those. */
export class Disk {
  readonly cases = new Map<string, CaseRow>();
  readonly agenda = new Map<string, AgendaRow>();
  readonly journals = new Map<string, Uint8Array[]>();
  readonly shelf = new Map<string, ShelvedFrame[]>();
  readonly outbox = new Map<string, StoredBatch[]>();
  readonly #absent = new Set<string>();
  readonly #lanes = new Map<string, LaneState>();
  readonly #deployments = new Map<string, Uint8Array>();

  restore(): Saved {
    return {
      lanes: [...this.#lanes.values()].map((lane) => ({ ...lane })),
      deployments: [...this.#deployments.values()].map((bytes) => Deployment.decode(bytes)),
      interrupted: this.#listed(({ dueAt }) => dueAt !== null && dueAt < 0).map(({ id }) => id),
      needy: this.#listed(({ needs }) => needs !== null),
      absent: [...this.#absent],
    };
  }

  load({ cases, keys, outbox }: Query): Loaded {
    return {
      cases: cases.map((id) => ({
        journal: this.journals.get(id) ?? [],
        shelved: this.shelf.get(id),
      })),
      keys: keys.map(
        ({ schema, key }) =>
          [...this.cases.values()].find(
            (row) => row.own && row.schema === schema && row.key === key,
          )?.id,
      ),
      outbox: outbox.map((range) => this.#batchesIn(range)),
    };
  }

  commit(commit: Commit): void {
    for (const lane of commit.lanes) this.#lanes.set(laneKey(lane), lane);
    for (const batch of commit.batches) append(this.outbox, laneKey(batch), batch);
    for (const each of commit.deployments)
      this.#deployments.set(each.id, Deployment.encode(each).finish());
    for (const { caseId, bytes } of commit.entries) append(this.journals, caseId, bytes);
    for (const row of commit.cases) this.cases.set(row.id, row);
    for (const row of commit.agenda) this.agenda.set(row.id, row);
    for (const id of commit.offAgenda) this.agenda.delete(id);
    for (const { caseId, frames, retryAt } of commit.shelved) {
      this.shelf.set(caseId, [...(this.shelf.get(caseId) ?? []), ...frames]);
      const id = qualify(caseId, '');
      this.agenda.set(id, {
        id,
        schema: '',
        task: null,
        bytes: 0,
        dueAt: retryAt,
        assignee: null,
        needs: null,
        queuedAt: null,
      });
      for (const row of this.#listed((each) => unqualify(each.id).caseId === caseId)) {
        row.dueAt &&= Math.max(row.dueAt, retryAt);
      }
    }
    for (const { agent, away } of commit.presences) {
      if (away) this.#absent.add(agent);
      else this.#absent.delete(agent);
      for (const row of this.#listed(({ assignee }) => away && assignee === agent)) row.dueAt = 0;
    }
    for (const caseId of commit.unshelved) {
      this.shelf.delete(caseId);
      this.agenda.delete(qualify(caseId, ''));
    }
  }

  offers(): AgendaRow[] {
    return this.#listed(({ task }) => task !== null);
  }

  due(now: number): string[] {
    return this.#listed(({ dueAt }) => dueAt !== null && dueAt >= 0 && dueAt <= now).map(
      ({ id }) => id,
    );
  }

  get nextDue(): number {
    let next = Infinity;
    for (const { dueAt } of this.agenda.values())
      if (dueAt !== null && dueAt >= 0) next = Math.min(next, dueAt);
    return next;
  }

  #listed(matches: (row: AgendaRow) => boolean): AgendaRow[] {
    return [...this.agenda.values()].filter(matches);
  }

  #batchesIn(range: OutboxRange): StoredBatch[] {
    const from = range.first - 1;
    return this.outbox.get(laneKey(range))?.slice(from, from + range.batches) ?? [];
  }
}

function laneKey({ partner, lane }: { partner: string; lane: number }): string {
  return `${partner} ${lane}`;
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
