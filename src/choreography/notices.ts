import type { Wait } from '#proto';
import type { ChangeReport } from '../api/operations.js';
import type { CaseStatus, ClaimedItem } from '../api/types.js';

/** What a turn has to tell the organization around it. An `id` is that of a work item. */
export type Notice =
  | { kind: 'granted'; item: ClaimedItem; toHandler: boolean }
  | { kind: 'lost'; id: string }
  | { kind: 'accepted'; id: string }
  | { kind: 'withdrawn'; id: string }
  | { kind: 'ended'; status: CaseStatus }
  | { kind: 'denied'; caseId: string; reason: string }
  | { kind: 'changed'; caseId: string; report: ChangeReport }
  | { kind: 'account'; inquiry: string; org: string; waits: Wait[] }
  | { kind: 'news'; message: string }
  | { kind: 'warning'; message: string; caseId?: string }
  | { kind: 'damaged'; message: string; caseId: string; error: unknown }
  | { kind: 'stalled'; org: string };
