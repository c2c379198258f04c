/** What a case waits for at this organization, and how much of that a partner may be told. */
import { type Inquiry, type Region, type Wait, Work } from '#proto';
import { flowsOf } from '../../partition/neighbours.js';
import { isHeld } from '../agents/work.js';
import type { CaseData } from '../case/data.js';
import { fieldOf } from '../case/ids.js';
import { netOf } from '../case/scope.js';
import type { Plan } from '../plan.js';
import type { Step } from '../step.js';

export interface LocalWait {
  kind: string;
  since: number;
  task?: { id: number; name: string };
  until?: number;
  assignee?: string;
  detail?: string;
}

const KINDS: Record<Work.State, string | undefined> = {
  [Work.State.PREPARING]: 'data',
  [Work.State.TIMING]: 'timer',
  [Work.State.QUEUED]: 'resource',
  [Work.State.OFFERED]: 'offered',
  [Work.State.RESERVED]: 'suspended',
  [Work.State.CLAIMING]: 'verdict',
  [Work.State.LEASED]: 'claimed',
  [Work.State.BACKING_OFF]: 'retrying',
  [Work.State.CONCLUDING]: 'data',
  [Work.State.REPORTED]: 'verdict',
  [Work.State.ADDING]: 'verdict',
  // What these wait for is listed by itself: subnets' work, confirmations, undos or an incident.
  [Work.State.ESCALATED]: undefined,
  [Work.State.DELEGATED]: undefined,
  [Work.State.DETACHED]: undefined,
  [Work.State.TRIMMING]: undefined,
  [Work.State.WITHDRAWING]: undefined,
  [Work.State.UNWINDING]: undefined,
};

export function waitsOf(data: CaseData): LocalWait[] {
  const { state, plan } = data;
  const incidents = state.incidents
    .all()
    .filter(({ id, message }) => message !== null && !state.work.get(id));
  const awaiting = (kind: string, since: number, orgs: string[]): LocalWait => ({
    kind,
    since,
    detail: orgs.length > 0 ? `for ${orgs.join(', ')}` : undefined,
  });
  return [
    ...incidents.map(({ id, since, message }) => ({
      kind: 'incident',
      since,
      detail: String(message),
      assignee: state.duties.get(id)?.assignee,
    })),
    ...state.work.all().flatMap((work) => waitOfWork(data, work) ?? []),
    ...state.regions.all().flatMap((region) => waitsOfRegion(data, region)),
    ...state.settling().map(({ task, since, dueAt }) => ({
      kind: 'settling',
      since,
      task: plan.task(task),
      until: future(dueAt),
    })),
    ...state.halts.all().map(({ id, since, confirmed }) =>
      awaiting(
        'stopping',
        since,
        [...plan.orgsIn(netOf(id))].filter((org) => !confirmed.includes(org)),
      ),
    ),
    ...state.rounds.all().map(({ since, awaited }) => awaiting('undoing', since, awaited)),
    ...state.procedures.all().map(({ since, awaited }) => awaiting('changing', since, awaited)),
  ];
}

export function receiveInquiry(step: Step, { id }: Inquiry, from: string): void {
  const { plan } = step;
  const waits = (plan.orgs.has(from) ? waitsOf(step) : []).map(
    ({ kind, since, task, until }): Wait => {
      const isKnown = task !== undefined && isNamedTo(plan, from, task.id);
      return {
        kind,
        since,
        task: isKnown ? task.name : null,
        until: (isKnown ? until : null) ?? null,
      };
    },
  );
  const isInitiator = plan.holds(from, plan.initiator);
  for (const org of plan.orgs.has(from) ? step.state.standing.told : []) {
    if (!step.around.isCutOff(org)) continue;
    waits.push({ kind: 'cut-off', since: step.now, task: isInitiator ? org : null, until: null });
  }
  // One line for each kind and task, so that not even the number of hidden tasks is told.
  const oldestLast = waits.sort((a, b) => b.since - a.since);
  const distinct = new Map(oldestLast.map((wait) => [`${wait.kind} ${String(wait.task)}`, wait]));
  step.sendToOrg(from, 'account', { id, waits: [...distinct.values()] });
}

function waitOfWork(data: CaseData, work: Work): LocalWait | undefined {
  const { state, plan } = data;
  const task = plan.task(work.task);
  const incident = state.incidents.get(work.id);
  const about = { task, since: work.since, assignee: state.duties.get(work.id)?.assignee };
  if (incident)
    return { ...about, kind: 'incident', since: incident.since, detail: String(incident.message) };
  if (isHeld(data, work) && work.state !== Work.State.LEASED)
    return { ...about, kind: work.suspended ? 'suspended' : pauseOf(data) };

  const kind = KINDS[work.state];
  const field = work.awaits === null ? undefined : plan.fields.get(fieldOf(work.awaits));
  const details: Record<string, string | undefined> = {
    data:
      field &&
      `for "${field.name}" from ${field.writers.map((role) => plan.orgOf(role)).join(' or ')}`,
    resource: `for ${work.resources.join(' and ')}`,
    verdict: `from ${plan.orgOf(task.manager)}`,
  };
  return kind === undefined
    ? undefined
    : { ...about, kind, until: future(work.dueAt), detail: details[kind] };
}

function waitsOfRegion(data: CaseData, region: Region): LocalWait[] {
  const { state, plan } = data;
  const { tokens, enablements, clocks, since } = region;
  const fed = new Set(tokens.flatMap(({ place }) => plan.place(place).consumers));
  for (const { task } of enablements) fed.delete(task);
  const joins = [...fed].map((id) => {
    const task = plan.transition(id);
    // A paused region does not look at its tokens, so they may well be complete.
    if (state.isPaused) return { kind: pauseOf(data), since, task };
    const empty = task.inputs.filter((input) => !tokens.some(({ place }) => place === input));
    const owed = empty
      .flatMap((input) => plan.place(input).sources)
      .filter((source) => source.task !== 0);
    const names = owed.map(({ name, sender }) => `${name} from ${plan.orgOf(sender)}`);
    return {
      kind: 'join',
      since,
      task,
      detail: `for ${names.join(', ') || 'its milestone or mutex'}`,
    };
  });
  const deadlines = clocks.flatMap(({ task, dueAt }) =>
    dueAt === null ? [] : { kind: 'deadline', since, task: plan.transition(task), until: dueAt },
  );
  return [...joins, ...deadlines];
}

function pauseOf({ state }: CaseData): string {
  return state.standing.pauses.every((by) => by === 'procedure') ? 'paused' : 'suspended';
}

/** Whether that organization's partition names the task: it does it, manages it, or is next to it. */
function isNamedTo(plan: Plan, org: string, id: number): boolean {
  const transition = plan.transitions.get(id);
  if (!transition) return plan.holds(org, plan.task(id).manager);
  const sources = transition.inputs
    .map((place) => plan.place(place))
    .filter(({ named }) => !named)
    .flatMap((place) => place.sources);
  const holders = flowsOf(transition).flatMap(({ holder }) => holder ?? []);
  return plan.holds(org, transition.role, ...holders, ...sources.map(({ sender }) => sender));
}

function future(dueAt: number | null): number | undefined {
  return dueAt !== null && dueAt > 0 ? dueAt : undefined;
}
