import type { ErrorBody } from './errors.js';

/** Field names and their JSON values. */
export type Fields = Record<string, unknown>;

export const STATUSES = ['running', 'completed', 'cancelled', 'failed'] as const;
export type Status = (typeof STATUSES)[number];

export interface CaseStatus {
  id: string;
  status: Status;
  /** At the initiator, once the case has completed. */
  output?: Fields;
  /** Of a case that has failed. */
  code?: string;
}

/** Times are ISO 8601, in UTC. */
export interface CaseSummary extends CaseStatus {
  /** `PUBLISHER/NAME`. */
  schema: string;
  key?: string;
  startedAt: string;
  endedAt?: string;
  openIncidents: number;
}

/** A case as this organization sees it. */
export interface CaseDetail extends CaseSummary {
  version: string;
  initiator: string;
  work: WorkStatus[];
  /** Tasks that have some of their tokens, and wait for more. */
  joins: { task: string; arrived: string[] }[];
  incidents: IncidentView[];
  suspended: boolean;
  /** With `at`: the latest value of each field that was known here then. */
  data?: Fields;
}

export interface WorkStatus {
  id: string;
  task: string;
  state: string;
  since: string;
  attempts: number;
  dueAt?: string;
  assignee?: string;
}

export interface IncidentView {
  org: string;
  since: string;
  task?: string;
  message: string;
  assignee?: string;
}

export interface HistoryEvent {
  /** When it was recorded, and from when it was true. */
  at: string;
  validFrom: string;
  event: string;
  task?: string;
  work?: string;
  /** The other organization. */
  party?: string;
  detail?: string;
  data?: Fields;
  /** Of an operator's action. */
  by?: string;
  reason?: string;
}

export interface WorkItem {
  /** The same on every redelivery: use it as an idempotency key. */
  id: string;
  case: string;
  schema: string;
  task: string;
  input: Fields;
  /** Set for an undo task: the work that it takes back. */
  undoes?: Undoes;
}

export interface Undoes {
  id: string;
  outcome: 'done' | 'failed' | 'unknown';
  output?: Fields;
}

export interface ClaimedItem extends WorkItem {
  /** 1 on the first delivery. */
  attempt: number;
}

export interface StartRequest {
  schema: string;
  input?: Fields;
  key?: string;
  waitMs?: number;
}

export interface StatusOptions {
  /** Waits up to this long for the case to end. */
  waitMs?: number;
  /** Shows the case as it was recorded here at that time. */
  at?: string;
}

export interface ClaimRequest {
  ids?: string[];
  tasks?: string[];
  max?: number;
  waitMs?: number;
  leaseMs?: number;
}

export interface Completion {
  id: string;
  output?: Fields;
  /** Items to add to an open multiple-instance task. */
  more?: unknown[];
  /** A business error, instead of an output. */
  error?: { code: string; message?: string };
  /** When the work was done, if that was before now. */
  validFrom?: string;
}

export interface ExtendRequest {
  ids: string[];
  leaseMs?: number;
  /** Holds the answer back this long, or until one of them is withdrawn. */
  waitMs?: number;
}

/** An attempt that went wrong for a technical reason, and is to be tried again. */
export interface Fault {
  id: string;
  /** As claimed, so that a worker whose lease has run out cannot end another's attempt. */
  attempt: number;
  message: string;
}

export interface CompletionAnswer {
  id: string;
  ok: boolean;
  error?: ErrorBody;
}

export interface CaseFilter {
  schema?: string;
  status?: Status;
  /** Only cases with an open incident. */
  incidents?: boolean;
  /** Continues a list, from its `next`. */
  before?: string;
  limit?: number;
}

export interface WorkFilter {
  case?: string;
  task?: string;
  /** Continues a list, from its `next`. */
  after?: string;
  limit?: number;
}

export interface Page<Item> {
  items: Item[];
  /** Present if there may be more. */
  next?: string;
}

export interface SchemaView {
  /** `PUBLISHER/NAME`. */
  schema: string;
  version: string;
  /** Tells apart two publications of one version with different bindings. */
  deployment: string;
  state: 'proposed' | 'accepted' | 'active' | 'superseded';
  /** This organization's roles, tasks and fields. */
  roles: string[];
  tasks: string[];
  fields: string[];
  /** The tasks for which this daemon would run a handler, call a service or run a command. */
  handlers: string[];
  /** The others, which wait for a worker. */
  unbound: string[];
  /** The organizations with which it would exchange frames. */
  partners: string[];
  /** At the publisher: who has yet to accept, and why not, if they have said. */
  awaiting: { org: string; objection?: string }[];
}

export interface PublishRequest {
  /** The text of a schema file. */
  source: string;
  /** Its name, for messages. */
  file?: string;
  /** From role to organization. By default a role goes to the organization of that name. */
  bind?: Record<string, string>;
}

export interface PartnerView {
  org: string;
  autoAccept: boolean;
  /** Whether frames can flow. */
  linked: boolean;
  /** Batches of frames that it has yet to acknowledge. */
  backlog: number;
  /** Set while it has left frames unacknowledged for too long. */
  alert?: string;
  problem?: string;
}
