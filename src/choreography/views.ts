/** A case as the API shows it. */
import { Entry, Event, Status as Ending, Work } from '#proto';
import type {
  CaseDetail,
  CaseStatus,
  Fields,
  HistoryEvent,
  Status,
  Undoes,
  WorkItem,
  WorkStatus,
} from '../api/types.js';
import { isHeld } from './agents/work.js';
import { type CaseData, readFields, readOriginal, readValue } from './case/data.js';
import { fieldOf, qualify } from './case/ids.js';
import { ROOT } from './case/scope.js';
import { CaseState } from './case/state.js';
import type { Plan } from './plan.js';

const ENDINGS: Record<Ending, Status> = {
  [Ending.COMPLETED]: 'completed',
  [Ending.CANCELLED]: 'cancelled',
  [Ending.FAILED]: 'failed',
};

export function statusName({ standing: { end, closed } }: CaseState): Status {
  return end && closed ? ENDINGS[end.status] : 'running';
}

export function statusOf(data: CaseData): CaseStatus {
  const { state, plan } = data;
  const [id, status] = [state.id, statusName(state)];
  const run = state.runs.get(ROOT);
  if (status === 'failed') return { id, status, code: state.standing.end?.code ?? undefined };
  if (status !== 'completed' || !run || !plan.enactment) return { id, status };
  return { id, status, output: readFields(data, run.past, plan.enactment.output) };
}

export function workItem(data: CaseData, { id, task, past, undoes }: Work): WorkItem {
  const { state, plan } = data;
  const { name, reads } = plan.task(task);
  const input = readFields(data, past, reads);
  const item: WorkItem = {
    id: qualify(state.id, id),
    case: state.id,
    schema: plan.schema,
    task: name,
    input,
  };
  if (!undoes) return item;
  item.undoes = {
    id: qualify(state.id, undoes.deed),
    outcome: undoes.outcome as Undoes['outcome'],
  };
  if (undoes.outcome === 'done')
    item.undoes.output = readFields(data, past, undoes.output, readOriginal);
  return item;
}

export function detailOf(data: CaseData): CaseDetail {
  const { state, plan } = data;
  return {
    ...statusOf(data),
    schema: plan.schema,
    version: plan.version,
    initiator: plan.orgOf(plan.initiator),
    key: state.header?.key ?? undefined,
    startedAt: timeOf(state.header?.startedAt ?? 0),
    endedAt: state.endedAt === undefined ? undefined : timeOf(state.endedAt),
    openIncidents: state.incidents.size,
    suspended: state.isPaused,
    work: [...state.work.all().map((work) => workStatus(data, work)), ...settlingWork(data)],
    joins: waitingJoins(data),
    incidents: state.incidents.all().map(({ id, role, since, task, message }) => ({
      org: plan.orgOf(role),
      since: timeOf(since),
      task: task ?? undefined,
      message: message ?? `${plan.orgOf(role)} has an incident in this case.`,
      assignee: state.duties.get(id)?.assignee,
    })),
  };
}

function workStatus(data: CaseData, work: Work): WorkStatus {
  const { state, plan } = data;
  const { id, task, since, attempts, dueAt } = work;
  const isSuspended = isHeld(data, work) && work.state !== Work.State.LEASED;
  return {
    id: qualify(state.id, id),
    task: plan.task(task).name,
    state: state.incidents.get(id)
      ? 'incident'
      : isSuspended
        ? 'suspended'
        : words(Work.State[work.state]),
    since: timeOf(since),
    attempts,
    dueAt: dueAt !== null && dueAt > 0 ? timeOf(dueAt) : undefined,
    assignee: state.duties.get(id)?.assignee,
  };
}

function settlingWork({ state, plan }: CaseData): WorkStatus[] {
  return state.settling().map(({ id, task, since, attempts }) => ({
    id: qualify(state.id, id),
    task: plan.task(task).name,
    state: 'settling',
    since: timeOf(since),
    attempts,
  }));
}

function waitingJoins({ state, plan }: CaseData): CaseDetail['joins'] {
  return state.regions.all().flatMap(({ tokens, enablements }) => {
    const arrivals = new Map<number, string[]>();
    for (const token of tokens) {
      const { consumers, sources } = plan.place(token.place);
      const from = sources.find(({ task }) => task === token.task)?.name ?? '';
      for (const task of consumers) arrivals.set(task, [...(arrivals.get(task) ?? []), from]);
    }
    for (const { task } of enablements) arrivals.delete(task);
    return [...arrivals].map(([task, arrived]) => ({ task: plan.transition(task).name, arrived }));
  });
}

/** Each event shows its values as they were then, and names them as its version did. */
export function historyOf(
  id: string,
  journal: readonly Uint8Array[],
  planOf: (deployment: string) => Plan | undefined,
): HistoryEvent[] {
  const state = new CaseState(id);
  return journal.flatMap((bytes) => {
    const entry = Entry.decode(bytes);
    state.replay(entry);
    const plan = planOf(state.header?.deployment ?? '');
    return entry.events.map(({ kind, task, work, party, detail, values, validAt, petition }) => ({
      at: timeOf(entry.at),
      validFrom: timeOf(validAt ?? state.values.get(values[0] ?? '')?.validAt ?? entry.at),
      event: words(Event.Kind[kind]),
      task: task ?? undefined,
      work: work === null ? undefined : qualify(id, work),
      party: party ?? undefined,
      detail: detail ?? undefined,
      data: plan && values.length > 0 ? namedValues({ state, plan }, values) : undefined,
      by: petition?.by ?? undefined,
      reason: petition?.reason ?? undefined,
    }));
  });
}

/** The entries of a journal that had been recorded by then. */
export function journalUntil(journal: readonly Uint8Array[], time: number): Uint8Array[] {
  const later = journal.findIndex((bytes) => Entry.decode(bytes).at > time);
  return journal.slice(0, later < 0 ? undefined : later);
}

/** The value of each field that came here last, but for those of work that does not count. */
export function dataOf(data: CaseData): Fields {
  const { state } = data;
  const counts = (id: string): boolean => state.hasCounted(id.slice(id.indexOf(':') + 1)) !== false;
  return namedValues(
    data,
    state.values
      .all()
      .map(({ id }) => id)
      .filter(counts),
  );
}

/** A list collected by reference has no name here, unless this organization reads it. */
function namedValues(data: CaseData, ids: string[]): Fields {
  const latest = new Map(ids.map((id) => [data.plan.fields.get(fieldOf(id))?.name, id]));
  return Object.fromEntries(
    [...latest].flatMap(([name, id]) => (name === undefined ? [] : [[name, readValue(data, id)]])),
  );
}

/** A partner's clock can be anything, and this must not throw. */
export function timeOf(ms: number): string {
  return new Date(Math.abs(ms) <= LAST_INSTANT ? ms : LAST_INSTANT).toISOString();
}

export const LAST_INSTANT = 8.64e15;

function words(constant: string): string {
  return constant.toLowerCase().replaceAll('_', '-');
}
