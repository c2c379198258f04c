import { randomUUID } from 'node:crypto';
import type { Wait } from '#proto';
import { TuttiError } from '../api/errors.js';
import type {
  ChangeReport,
  ChangeRequest,
  DutyView,
  Intervention,
  Reason,
  Why,
} from '../api/operations.js';
import type { CaseDetail } from '../api/types.js';
import { qualify, unqualify } from '../choreography/case/ids.js';
import {
  localReasons,
  partnerReasons,
  silence,
  unreachable,
} from '../choreography/operations/reasons.js';
import { statusName, timeOf } from '../choreography/views.js';
import type { CaseDesk } from './case-desk.js';
import type { CaseReader } from './case-reader.js';
import type { Store } from './store/store.js';
import type { TurnLoop } from './turn-loop.js';
import { Waiters } from './waiters.js';

/** How long a cancellation waits for the case to end before it answers `running`. */
const CANCEL_WAIT_MS = 3000;
const ACCOUNT_WAIT_MS = 2000;
const CHANGE_WAIT_MS = 20_000;
const DUTIES_PER_LIST = 1000;

/** Where operators look into cases, and mend them. */
export class OperationsDesk {
  /** The answer to a cancellation, by case: the reason for a denial, or nothing if it has ended. */
  readonly #cancellations = new Waiters<string>();
  readonly #changes = new Waiters<ChangeReport>();
  readonly #accounts = new Waiters<Wait[]>();

  constructor(
    private readonly org: string,
    private readonly loop: TurnLoop,
    private readonly store: Store,
    private readonly reader: CaseReader,
    private readonly cases: CaseDesk,
  ) {
    loop.on('turn', ({ notices }) => {
      for (const notice of notices) {
        if (notice.kind === 'ended') this.#cancellations.tell(notice.status.id, undefined);
        if (notice.kind === 'denied') this.#cancellations.tell(notice.caseId, notice.reason);
        if (notice.kind === 'changed') this.#changes.tell(notice.caseId, notice.report);
        if (notice.kind === 'account')
          this.#accounts.tell(`${notice.inquiry} ${notice.org}`, notice.waits);
      }
    });
  }

  async intervene(reference: string, action: Intervention): Promise<CaseDetail> {
    const id = await this.reader.resolve(reference);
    const submit = (): Promise<unknown> => this.loop.submit({ ...action, id });
    if (action.kind !== 'cancel') await submit();
    else {
      const hadEnded = async (): Promise<boolean> =>
        (await this.reader.load(id)).state.standing.closed;
      const denial = await this.#cancellations.after(id, async () => {
        await submit();
        return (await hadEnded()) ? 0 : CANCEL_WAIT_MS;
      });
      if (denial !== undefined) throw new TuttiError('conflict', denial);
    }
    return this.cases.detail(id);
  }

  async change(reference: string, request: ChangeRequest): Promise<ChangeReport> {
    const id = await this.reader.resolve(reference);
    const report = await this.#changes.after(id, () =>
      this.loop.submit({ ...request, id }).then(() => CHANGE_WAIT_MS),
    );
    if (report) return report;
    throw new TuttiError(
      'pending',
      'The change is made, and waits for an undo or a partner. "tutti why" says which.',
    );
  }

  async why(reference: string): Promise<Why> {
    const id = await this.reader.resolve(reference);
    const stored = await this.reader.load(id);
    const status = statusName(stored.state);
    if (status !== 'running') return { id, status, reasons: [] };

    const links = this.loop.peer.partnerViews().filter(({ org }) => stored.plan.orgs.has(org));
    const accounts = await Promise.all(
      links.map((link) => (link.linked ? this.#ask(id, link.org) : Promise.resolve(undefined))),
    );
    const reasons: Reason[] = [
      ...localReasons(stored, this.org),
      ...links.flatMap((link, index) => {
        const waits = accounts[index];
        return waits ? partnerReasons(link.org, waits) : unreachable(link);
      }),
    ];
    return { id, status, reasons: reasons.length > 0 ? reasons : [silence(stored, this.org)] };
  }

  async duties(assignee: string | undefined): Promise<DutyView[]> {
    const rows = (await this.store.duties(assignee, DUTIES_PER_LIST)).map(unqualify);
    const cases = await this.reader.loadEach(rows.map(({ caseId }) => caseId));
    return rows.flatMap((row) => {
      const { state, plan } = cases.get(row.caseId) ?? {};
      const duty = state?.duties.get(unqualify(row.id).id);
      if (!state || !plan || !duty) return [];
      const incident = state.incidents.get(duty.id);
      return {
        case: state.id,
        schema: plan.schema,
        assignee: duty.assignee,
        since: timeOf(duty.since),
        task: duty.task ?? undefined,
        work: state.work.get(duty.id) && qualify(state.id, duty.id),
        incident: incident && (incident.message ?? `${plan.orgOf(incident.role)} has an incident.`),
        until: duty.dueAt === null ? undefined : timeOf(duty.dueAt),
      };
    });
  }

  /** Returns all who are away. */
  async setPresence(agent: string, away: boolean): Promise<string[]> {
    await this.loop.submit({ kind: 'presence', agent, away });
    return [...this.loop.peer.absent];
  }

  close(): void {
    for (const waiters of [this.#cancellations, this.#changes, this.#accounts]) waiters.close();
  }

  #ask(id: string, org: string): Promise<Wait[] | undefined> {
    const inquiry = randomUUID();
    const send = (): Promise<number> =>
      this.loop.submit({ kind: 'inquire', id, inquiry, org }).then(() => ACCOUNT_WAIT_MS);
    return this.#accounts.after(`${inquiry} ${org}`, send);
  }
}
