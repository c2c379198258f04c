/** How an organization does one of its tasks. The schema says none of this. */
export interface Policy {
  /** How often work is tried before its faults are an incident, and the back-off between. */
  attempts: number;
  firstDelayMs: number;
  maxDelayMs: number;
  /** How often a task on a cycle may run before it is held. */
  maxRuns: number;
  /** The responsible agent, and then the substitutes. After them comes the owner. */
  responsible: string[];
  owner?: string;
  escalateAfterMs?: number;
  /** The resources of which it needs one unit each. */
  needs: string[];
  waitAtMostMs?: number;
}

export const DEFAULT_POLICY: Policy = {
  attempts: 5,
  firstDelayMs: 500,
  maxDelayMs: 3_600_000,
  maxRuns: 10_000,
  responsible: [],
  needs: [],
};

export interface NewOffer {
  id: string;
  schema: string;
  task: string;
  /** The size of its input. */
  bytes: number;
}

export interface Workshop {
  /** Without a task, what holds for the whole process. */
  policyFor(schema: string, task?: string): Policy;
  capacityOf(resource: string): number;
  /** Whether a handler in the daemon takes this task at once. */
  takes(schema: string, task: string): boolean;
  /** The lease of a worker who waits for such work, and is hereby promised this. */
  leaseFor(offer: NewOffer): number | undefined;
}
