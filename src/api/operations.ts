/** What operators ask of a case, and what they are told. */
import type { Fields } from './types.js';

/** Both are recorded in the case's history. */
export interface Actor {
  as?: string;
  reason?: string;
}

/** `task` is a task's name, or the id of a work item. Where it is optional, all are meant. */
export type Action =
  | { kind: 'cancel' }
  | { kind: 'retry'; task?: string }
  | { kind: 'suspend'; task?: string }
  | { kind: 'resume'; task?: string }
  | { kind: 'skip'; task: string }
  | { kind: 'perform'; task: string; output?: Fields; validFrom?: string }
  | { kind: 'move'; task: string; to: string }
  | { kind: 'correct'; field: string; value: unknown; validFrom?: string }
  | { kind: 'reassign'; task?: string; to: string }
  | { kind: 'decline'; task?: string }
  | { kind: 'dismiss' }
  | { kind: 'ask'; org: string };

/** Without `apply`, these are dry runs. */
export type Change =
  | { kind: 'rollback'; to: string; apply?: boolean; force?: boolean }
  | { kind: 'migrate'; version?: string; apply?: boolean };

export type Intervention = Action & Actor;
export type ChangeRequest = Change & Actor;

export interface ChangeReport {
  /** Whether it was made. If there is no objection and it was not, this was a dry run. */
  applied: boolean;
  findings: Finding[];
}

export interface Finding {
  kind: 'objection' | 'undo' | 'no-undo' | 'withdraw' | 'keep';
  org: string;
  subject: string;
}

/** One thing for which a case waits. */
export interface Reason {
  org: string;
  /** A short word, such as `offered`, `timer`, `incident` or `unreachable`. */
  kind: string;
  /** Absent for a partner's task that this organization's partition does not name. */
  task?: string;
  since?: string;
  until?: string;
  assignee?: string;
  detail?: string;
  freedBy: string;
}

export interface Why {
  id: string;
  status: string;
  reasons: Reason[];
}

export interface DutyView {
  case: string;
  schema: string;
  assignee: string;
  since: string;
  task?: string;
  /** The work item, if there is one to claim. */
  work?: string;
  incident?: string;
  /** When it passes to the next in line. */
  until?: string;
}
