/** What goes into a turn, and what comes out of it. The daemon and the simulator both speak this. */
import type { Deployment, Envelope } from '#proto';
import type { TuttiError } from '../api/errors.js';
import type { ChangeRequest, Intervention } from '../api/operations.js';
import type { CaseStatus, ClaimedItem, Completion, Status } from '../api/types.js';
import type { Compiled } from '../partition/compile.js';
import type { LaneState, OutboxRange, StoredBatch } from './channel/lane.js';
import type { Notice } from './notices.js';

/** In milliseconds. */
export interface Time {
  /** Since 1970: for history, timers and leases, which outlive the process. */
  wall: number;
  /** Since any fixed moment: for the channels, whatever is done to the wall clock. */
  uptime: number;
}

export interface Partner {
  org: string;
  /** Its public key, in any stable form. */
  identity: string;
  autoAccept: boolean;
}

export interface Mishap {
  message: string;
  /** The next attempt comes no sooner. */
  retryAfterMs?: number;
  /** Whether the work may have had its effect all the same. */
  isInDoubt?: boolean;
}

/** Marks another program's answer, of which only the fields that the task writes are taken. */
interface Loose {
  /** The fields that must not be taken even so. */
  secret: string[];
}

/** `id` names a work item, or for `wake` any row of the agenda. */
export type WorkCall =
  | { kind: 'claim'; id: string; leaseMs: number | null }
  | { kind: 'release'; id: string }
  | { kind: 'allot'; id: string }
  | { kind: 'extend'; id: string; leaseMs?: number }
  | { kind: 'complete'; id: string; completion: Completion; byHandler: boolean; loose?: Loose }
  | ({ kind: 'fault'; id: string; attempt: number } & Mishap)
  /** A service has taken on work that the daemon held, and will report like a worker. */
  | { kind: 'defer'; id: string; attempt: number; leaseMs: number }
  | { kind: 'wake'; id: string };

/** Here `id` is the case's. */
type OperatorCall = { id: string } & (
  Intervention | ChangeRequest | { kind: 'inquire'; inquiry: string; org: string }
);

export type CaseCall = WorkCall | OperatorCall;

export interface Start {
  kind: 'start';
  schema: string;
  input: unknown;
  key?: string;
}

export interface Publish {
  kind: 'publish';
  compiled: Compiled;
  bind: Map<string, string>;
}

export type Input =
  | { kind: 'envelope'; from: string; envelope: Envelope }
  | { kind: 'connection'; org: string }
  | { kind: 'partners'; partners: Partner[] }
  | { kind: 'accept'; schema: string }
  | { kind: 'presence'; agent: string; away: boolean }
  | Publish
  | Start
  | CaseCall;

/** A refusal, or the id of the case or deployment that the input concerned, and a new case's status. */
export type Answer = TuttiError | { id: string; status?: CaseStatus };

export interface CaseKey {
  schema: string;
  key: string;
}

/** What a turn needs from the store. */
export interface Query {
  cases: string[];
  keys: CaseKey[];
  outbox: OutboxRange[];
}

/** The answers to a query, in its order. */
export interface Loaded {
  cases: StoredCase[];
  keys: (string | undefined)[];
  outbox: StoredBatch[][];
}

export interface StoredCase {
  journal: Uint8Array[];
  /** Present if the case was set aside, with the frames that came for it meanwhile. */
  shelved?: ShelvedFrame[];
}

export interface ShelvedFrame {
  from: string;
  bytes: Uint8Array;
}

/** What a peer needs from the store when it starts. */
export interface Saved {
  lanes: LaneState[];
  deployments: Deployment[];
  /** Work that handlers held when the daemon stopped. Each is to be woken. */
  interrupted: string[];
  /** The rows of work that holds resources, or waits for them. */
  needy: AgendaRow[];
  absent: string[];
}

export interface CaseRow {
  id: string;
  schema: string;
  key: string | null;
  /** Whether this organization started it. */
  own: boolean;
  status: Status;
  incidents: number;
  startedAt: number;
  endedAt: number | null;
}

/** Something in a case that must be found without loading the case. */
export interface AgendaRow {
  id: string;
  schema: string;
  /** Set if this is work on offer. */
  task: string | null;
  /** The size of an offer's input. */
  bytes: number;
  /** Below 0 for "when the daemon next starts". */
  dueAt: number | null;
  /** Set if this is somebody's duty. */
  assignee: string | null;
  /** Resources, which the work holds unless it is queued. */
  needs: string[] | null;
  queuedAt: number | null;
}

/** To be stored whole or not at all, before anything else of the turn is acted on. */
export interface Commit {
  at: number;
  lanes: LaneState[];
  batches: StoredBatch[];
  deployments: Deployment[];
  entries: { caseId: string; bytes: Uint8Array }[];
  cases: CaseRow[];
  agenda: AgendaRow[];
  offAgenda: string[];
  /** Cases that could not be stepped. Their agenda is put off until `retryAt`. */
  shelved: { caseId: string; frames: ShelvedFrame[]; retryAt: number }[];
  unshelved: string[];
  /** The duties of an agent who goes away become due. */
  presences: { agent: string; away: boolean }[];
}

export interface Turn {
  /** Absent if nothing has changed. */
  commit?: Commit;
  envelopes: { to: string; envelope: Envelope }[];
  answers: Map<Input, Answer>;
  notices: Notice[];
}

/** Gathers a turn's effects from all parts of a peer. */
export class Effects {
  readonly answers = new Map<Input, Answer>();
  readonly notices: Notice[] = [];
  readonly earlyWork: ClaimedItem[] = [];
  readonly frames: { to: string; lane: number; bytes: Uint8Array; canWait?: boolean }[] = [];
  readonly commit: Commit = {
    at: 0,
    lanes: [],
    batches: [],
    deployments: [],
    entries: [],
    cases: [],
    agenda: [],
    offAgenda: [],
    shelved: [],
    unshelved: [],
    presences: [],
  };

  warn(message: string, caseId?: string): void {
    this.notices.push({ kind: 'warning', message, caseId });
  }
}

export function isEmpty(commit: Commit): boolean {
  return Object.values(commit).every((part) => !Array.isArray(part) || part.length === 0);
}
