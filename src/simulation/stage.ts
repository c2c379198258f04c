import type { CaseStatus, Completion, CompletionAnswer, Fields, WorkItem } from '../api/types.js';

type Maybe<T> = T | Promise<T>;

export interface StagedItem extends WorkItem {
  org: string;
}

/** What a case looks like from outside, across all its organizations. */
export interface Sight extends CaseStatus {
  offers: StagedItem[];
  incidents: string[];
}

/** One case on a set of organizations, simulated or real, on which a scenario can be played. */
export interface Stage {
  start(input: Fields | undefined): Maybe<void>;
  /** Looks once messages have settled. Real peers cannot tell when, so they wait for `expected`. */
  look(expected: (sight: Sight) => boolean): Maybe<Sight>;
  /** Claims all at the same moment, and returns those that were granted. */
  claim(items: StagedItem[]): Maybe<StagedItem[]>;
  complete(item: StagedItem, completion: Completion): Maybe<CompletionAnswer>;
  cancel(): Maybe<void>;
  sleep(ms: number): Maybe<void>;
}
