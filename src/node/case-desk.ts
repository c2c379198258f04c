import type {
  CaseDetail,
  CaseFilter,
  CaseStatus,
  CaseSummary,
  HistoryEvent,
  Page,
  StartRequest,
  StatusOptions,
  WorkFilter,
  WorkItem,
} from '../api/types.js';
import { parseTime } from '../choreography/case/data.js';
import { unqualify } from '../choreography/case/ids.js';
import { isNamed } from '../choreography/catalog.js';
import { schemaOf } from '../choreography/plan.js';
import type { CaseRow } from '../choreography/turn.js';
import { dataOf, detailOf, historyOf, statusOf, timeOf, workItem } from '../choreography/views.js';
import { MAX_INSTANCES } from '../schema/limits.js';
import type { CaseReader, StoredCase } from './case-reader.js';
import { fitInAnswer } from './offers.js';
import type { Store } from './store/store.js';
import type { TurnLoop } from './turn-loop.js';
import { Waiters } from './waiters.js';

const CASES_PER_PAGE = 100;
const WORK_PER_PAGE = 1000;

interface Started {
  outcome: Promise<CaseStatus>;
}

/** Starts cases, and answers questions about them from what is on disk. */
export class CaseDesk {
  readonly #endings = new Waiters<CaseStatus>();

  constructor(
    private readonly org: string,
    private readonly loop: TurnLoop,
    private readonly store: Store,
    private readonly reader: CaseReader,
  ) {
    loop.on('turn', ({ notices }) => {
      for (const notice of notices) {
        if (notice.kind === 'ended') this.#endings.tell(notice.status.id, notice.status);
      }
    });
  }

  /** Resolves once the case is on disk. `outcome` then waits for its end, if that was asked for. */
  async start({ schema, input, key, waitMs = 0 }: StartRequest): Promise<Started> {
    const reply = await this.loop.submit({ kind: 'start', schema, input, key });
    return { outcome: this.#outcomeOf(reply?.id ?? '', reply?.status, waitMs) };
  }

  async detail(reference: string, { waitMs = 0, at }: StatusOptions = {}): Promise<CaseDetail> {
    const id = await this.reader.resolve(reference);
    if (at !== undefined) {
      const past = await this.reader.load(id, parseTime(at));
      return { ...detailOf(past), data: dataOf(past) };
    }
    const stored = await this.#loadWhenEnded(id, waitMs);
    const detail = detailOf(stored);
    if (!stored.isShelved) return detail;
    const message = 'The case cannot be stepped, and is set aside. The log says why.';
    const incidents = [...detail.incidents, { org: this.org, since: detail.startedAt, message }];
    return { ...detail, incidents, openIncidents: incidents.length };
  }

  async history(reference: string, at?: string): Promise<HistoryEvent[]> {
    const id = await this.reader.resolve(reference);
    const { journal } = await this.reader.load(id, at === undefined ? undefined : parseTime(at));
    return historyOf(id, journal, (deployment) => this.loop.peer.catalog.plan(deployment));
  }

  async list({
    schema,
    limit = CASES_PER_PAGE,
    ...filter
  }: CaseFilter): Promise<Page<CaseSummary>> {
    const known = [...new Set(this.loop.peer.catalog.all().map(schemaOf))];
    const schemas = known.filter((name) => schema === undefined || isNamed(name, schema));
    const rows = await this.store.cases({ ...filter, schemas, limit });
    return { items: rows.map(summaryOf), next: rows[limit - 1]?.id };
  }

  async work({ case: reference, task, after, limit }: WorkFilter): Promise<Page<WorkItem>> {
    const caseId = reference === undefined ? undefined : await this.reader.find(reference);
    if (reference !== undefined && caseId === undefined) return { items: [] };
    limit ??= caseId === undefined ? WORK_PER_PAGE : MAX_INSTANCES;
    const tasks = task === undefined ? undefined : [task];
    const found = await this.store.offers({ caseId, tasks, after, limit });
    const ids = fitInAnswer(found);

    const offers = ids.map(unqualify);
    const cases = await this.reader.loadEach(offers.map((offer) => offer.caseId));
    const items = offers.flatMap((offer) => {
      const stored = cases.get(offer.caseId);
      const work = stored?.state.work.get(offer.id);
      return stored && work ? workItem(stored, work) : [];
    });
    const mayBeMore = found.length === limit || found.length > ids.length;
    return { items, next: mayBeMore ? ids.at(-1) : undefined };
  }

  close(): void {
    this.#endings.close();
  }

  async #outcomeOf(
    id: string,
    status: CaseStatus | undefined,
    waitMs: number,
  ): Promise<CaseStatus> {
    if (!status) return statusOf(await this.#loadWhenEnded(id, waitMs));
    if (status.status !== 'running') return status;
    // No turn can have run since the answer, so the end cannot be missed.
    return (await this.#endings.listen(id).within(waitMs)) ?? status;
  }

  async #loadWhenEnded(id: string, waitMs: number): Promise<StoredCase> {
    const waiter = this.#endings.listen(id);
    try {
      const stored = await this.reader.load(id);
      if (stored.state.standing.closed || waitMs === 0) return stored;
      await waiter.within(waitMs);
      return await this.reader.load(id);
    } finally {
      waiter.cancel();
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
