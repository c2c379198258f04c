/** A case as the API shows it. */
import { Entry, Event, Status as Ending, Work } from '#proto';
import type { CaseDetail, CaseStatus, HistoryEvent, Status, WorkItem } from '../api/types.js';
import { type CaseData, readFields, readValue } from './case/data.js';
import { fieldOf, qualify } from './case/ids.js';
import { ROOT } from './case/scope.js';
import type { CaseState } from './case/state.js';

const ENDINGS: Record<Ending, Status> = {
  [Ending.COMPLETED]: 'completed',
  [Ending.CANCELLED]: 'cancelled',
};

export function statusName({ standing: { end, closed } }: CaseState): Status {
  return end && closed ? ENDINGS[end.status] : 'running';
}

export function statusOf(data: CaseData): CaseStatus {
  const { state, plan } = data;
  const status = statusName(state);
  const run = state.runs.get(ROOT);
  if (status !== 'completed' || !run || !plan.enactment) return { id: state.id, status };
  return { id: state.id, status, output: readFields(data, run.past, plan.enactment.output) };
}

export function workItem(data: CaseData, work: Work): WorkItem {
  const { state, plan } = data;
  const { name, reads } = plan.task(work.task);
  const input = readFields(data, work.past, reads);
  return { id: qualify(state.id, work.id), case: state.id, schema: plan.schema, task: name, input };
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
    work: state.work.all().map((work) => ({
      id: qualify(state.id, work.id),
      task: plan.task(work.task).name,
      state: state.incidents.get(work.id) ? 'incident' : words(Work.State[work.state]),
      attempts: work.attempts,
      dueAt: work.dueAt !== null && work.dueAt > 0 ? timeOf(work.dueAt) : undefined,
    })),
    joins: waitingJoins(data),
    incidents: state.incidents.all().map(({ role, since, task, message }) => ({
      org: plan.orgOf(role),
      since: timeOf(since),
      task: task ?? undefined,
      message: message ?? `${plan.orgOf(role)} has an incident in this case.`,
    })),
  };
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

export function historyOf(data: CaseData, journal: readonly Uint8Array[]): HistoryEvent[] {
  return journal.flatMap((bytes) => {
    const { at, events } = Entry.decode(bytes);
    return events.map(({ kind, task, work, party, detail, values }) => ({
      at: timeOf(at),
      event: words(Event.Kind[kind]),
      task: task ?? undefined,
      work: work === null ? undefined : qualify(data.state.id, work),
      party: party ?? undefined,
      detail: detail ?? undefined,
      data: values.length === 0 ? undefined : namedValues(data, values),
    }));
  });
}

/** A list collected by reference has no name here, unless this organization reads it. */
function namedValues(data: CaseData, ids: string[]): HistoryEvent['data'] {
  const entries = ids.flatMap((id): [string, unknown][] => {
    const field = data.plan.fields.get(fieldOf(id));
    return field ? [[field.name, readValue(data, id)]] : [];
  });
  return Object.fromEntries(entries);
}

export function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}

function words(constant: string): string {
  return constant.toLowerCase().replaceAll('_', '-');
}
