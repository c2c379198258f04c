import { messageOf, TuttiError } from '../api/errors.js';
import type {
  CaseDetail,
  CaseFilter,
  CaseStatus,
  CaseSummary,
  HistoryEvent,
  Page,
  StartRequest,
  WorkFilter,
  WorkItem,
} from '../api/types.js';
import { unknownCase } from '../choreography/case-turn.js';
import type { CaseData } from '../choreography/case/data.js';
import { unqualify } from '../choreography/case/ids.js';
import { CaseState } from '../choreography/case/state.js';
import { isNamed } from '../choreography/catalog.js';
import { schemaOf } from '../choreography/plan.js';
import type { CaseRow } from '../choreography/turn.js';
import { detailOf, historyOf, statusOf, timeOf, workItem } from '../choreography/views.js';
import { groupBy } from '../partition/grouping.js';
import { MAX_INSTANCES } from '../schema/limits.js';
import type { Store } from './store/store.js';
import type { TurnLoop } from './turn-loop.js';
import { Waiters } from './waiters.js';

const CASES_PER_PAGE = 100;
const WORK_PER_PAGE = 1000;
/** How long a cancellation waits for partners to confirm before it answers `running`. */
const CANCEL_WAIT_MS = 5000;

type StoredCase = CaseData & { journal: Uint8Array[]; isShelved: boolean };

/** Starts cases, and answers questions about them from what is on disk. */
export class CaseDesk {
  readonly #endings = new Waiters<CaseStatus>();

  constructor(
    private readonly org: string,
    private readonly loop: TurnLoop,
    private readonly store: Store,
  ) {
    loop.on('turn', ({ notices }) => {
      for (const notice of notices) {
        if (notice.kind === 'ended') this.#endings.tell(notice.status.id, notice.status);
      }
    });
  }

  async start({ schema, input, key, waitMs = 0 }: StartRequest): Promise<CaseStatus> {
    if (this.loop.isOverloaded)
      throw new TuttiError('overloaded', 'Too many requests are waiting.');
    const { id, status } = (await this.loop.submit({ kind: 'start', schema, input, key })) ?? {
      id: '',
    };
    if (!status) return statusOf(await this.#loadWhenEnded(id, waitMs));
    if (status.status !== 'running') return status;
    // No turn can have run since the answer, so the end cannot be missed.
    return (await this.#endings.listen(id).within(waitMs)) ?? status;
  }

  async detail(reference: string, waitMs = 0): Promise<CaseDetail> {
    const stored = await this.#loadWhenEnded(await this.#resolve(reference), waitMs);
    const detail = detailOf(stored);
    if (!stored.isShelved) return detail;
    const message = 'The case cannot be stepped, and is set aside. The log says why.';
    const incidents = [...detail.incidents, { org: this.org, since: detail.startedAt, message }];
    return { ...detail, incidents, openIncidents: incidents.length };
  }

  async history(reference: string): Promise<HistoryEvent[]> {
    const stored = await this.#load(await this.#resolve(reference));
    return historyOf(stored, stored.journal);
  }

  async cancel(reference: string): Promise<CaseDetail> {
    const id = await this.#resolve(reference);
    await this.loop.submit({ kind: 'cancel', id });
    return this.detail(id, CANCEL_WAIT_MS);
  }

  async retry(reference: string): Promise<CaseDetail> {
    const id = await this.#resolve(reference);
    await this.loop.submit({ kind: 'retry', id });
    return this.detail(id);
  }

  async list({
    schema,
    limit = CASES_PER_PAGE,
    ...filter
  }: CaseFilter): Promise<Page<CaseSummary>> {
    const known = this.loop.peer.catalog.all().map(schemaOf);
    const schemas =
      schema === undefined ? undefined : known.filter((name) => isNamed(name, schema));
    const rows = await this.store.cases({ ...filter, schemas, limit });
    return { items: rows.map(summaryOf), next: rows[limit - 1]?.id };
  }

  async work({ case: reference, task, after, limit }: WorkFilter): Promise<Page<WorkItem>> {
    const caseId = reference === undefined ? undefined : await this.#find(reference);
    if (reference !== undefined && caseId === undefined) return { items: [] };
    limit ??= caseId === undefined ? WORK_PER_PAGE : MAX_INSTANCES;
    const tasks = task === undefined ? undefined : [task];
    const ids = await this.store.offers({ caseId, tasks, after, limit });

    const items = [];
    for (const [id, offers] of groupBy(ids.map(unqualify), (offer) => offer.caseId)) {
      const stored = await this.#load(id).catch(() => undefined);
      for (const offer of offers) {
        const work = stored?.state.work.get(offer.id);
        if (stored && work) items.push(workItem(stored, work));
      }
    }
    return { items, next: ids[limit - 1] };
  }

  close(): void {
    this.#endings.close();
  }

  async #resolve(reference: string): Promise<string> {
    const id = await this.#find(reference);
    if (id === undefined) throw unknownCase(reference);
    return id;
  }

  /** Partners choose keys too, so an organization's own case comes first. */
  async #find(reference: string): Promise<string | undefined> {
    const rows = await this.store.find(reference);
    const own = rows.filter((row) => row.own);
    const [first, ...others] = own.length > 0 ? own : rows;
    if (others.length === 0) return first?.id;
    const choices = rows.map(({ id, schema }) => `${id} (${schema})`).join(', ');
    throw new TuttiError('ambiguous', `Several cases have that key. Use an id: ${choices}.`);
  }

  async #loadWhenEnded(id: string, waitMs: number): Promise<StoredCase> {
    const waiter = this.#endings.listen(id);
    try {
      const stored = await this.#load(id);
      if (stored.state.standing.closed || waitMs === 0) return stored;
      await waiter.within(waitMs);
      return await this.#load(id);
    } finally {
      waiter.cancel();
    }
  }

  async #load(id: string): Promise<StoredCase> {
    const { cases } = await this.store.load({ cases: [id], keys: [], outbox: [] });
    const { journal = [], shelved } = cases[0] ?? {};
    try {
      const state = new CaseState(id, journal);
      const plan = this.loop.peer.catalog.plan(state.header?.deployment ?? '');
      if (!plan) throw new Error('its schema is missing');
      return { state, plan, journal, isShelved: shelved !== undefined };
    } catch (error) {
      throw new TuttiError('internal', `Case ${id} is damaged in the store: ${messageOf(error)}`);
    }
  }
}

function summaryOf({
  id,
  schema,
  key,
  status,
  incidents,
  startedAt,
  endedAt,
}: CaseRow): CaseSummary {
  return {
    id,
    schema,
    key: key ?? undefined,
    status,
    startedAt: timeOf(startedAt),
    endedAt: endedAt === null ? undefined : timeOf(endedAt),
    openIncidents: incidents,
  };
}
