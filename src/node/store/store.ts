import type { Status } from '../../api/types.js';
import type { LaneState } from '../../choreography/channel/lane.js';
import type { AgendaRow, CaseRow, Commit, Loaded, Query, Saved } from '../../choreography/turn.js';

export type Offer = Pick<AgendaRow, 'id' | 'bytes'>;

export interface OfferQuery {
  /** Each may be prefixed with its schema. */
  tasks?: string[];
  ids?: string[];
  caseId?: string;
  after?: string;
  limit: number;
}

export interface CaseQuery {
  schemas: string[];
  status?: Status;
  incidents?: boolean;
  before?: string;
  limit: number;
}

/** Where an organization's state lives. Reads see committed turns only. */
export interface Store {
  restore(): Promise<Saved>;
  load(query: Query): Promise<Loaded>;
  /** Resolves once the whole turn is on disk. */
  commit(commit: Commit): Promise<void>;

  /** Ids on the agenda that are due, earliest first. */
  due(now: number, limit: number): Promise<string[]>;
  nextDue(): Promise<number>;
  /** Work on offer, oldest case first. */
  offers(query: OfferQuery): Promise<Offer[]>;
  /** Ids of duties on the agenda, oldest case first. */
  duties(assignee: string | undefined, limit: number): Promise<string[]>;
  /** Newest first. */
  cases(query: CaseQuery): Promise<CaseRow[]>;
  /** The case with this id, or else those with this key. */
  find(idOrKey: string): Promise<CaseRow[]>;

  /** Removes a bounded number of acknowledged batches, and says whether more may be left. */
  pruneOutbox(lanes: LaneState[], sentBefore: number): Promise<boolean>;
  close(): Promise<void>;
}
