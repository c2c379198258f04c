import type { CaseStatus, ClaimedItem } from '../api/types.js';

/** What a turn has to tell the organization around it. Ids are those of work items. */
export type Notice =
  | { kind: 'granted'; item: ClaimedItem; toHandler: boolean }
  | { kind: 'lost'; id: string }
  | { kind: 'accepted'; id: string }
  | { kind: 'withdrawn'; id: string }
  | { kind: 'ended'; status: CaseStatus }
  | { kind: 'warning'; message: string; caseId?: string }
  | { kind: 'damaged'; message: string; caseId: string; error: unknown }
  | { kind: 'stalled'; org: string };

export interface RetryPolicy {
  /** How often a handler is tried before its failure is an incident. */
  attempts: number;
  /** Doubles after each attempt. */
  firstDelayMs: number;
}

/** How the organization does its own work. */
export interface Workshop {
  retry: RetryPolicy;
  /** Whether a handler in the daemon takes this task at once. */
  takes(schema: string, task: string): boolean;
}
