/** Puts what a case waits for into words, each with what would free it. */
import type { Wait } from '#proto';
import type { Reason } from '../../api/operations.js';
import type { PartnerView } from '../../api/types.js';
import type { CaseData } from '../case/data.js';
import { timeOf } from '../views.js';
import { waitsOf } from './waits.js';

const FREED_BY = new Map(
  Object.entries({
    offered: 'a worker or person claims and completes it',
    claimed: 'its worker reports, or the lease runs out',
    retrying: 'its next attempt',
    timer: 'its time comes',
    deadline: 'the work is done, or its time comes',
    data: 'the value arrives',
    verdict: 'its manager answers',
    join: 'the missing tokens arrive',
    resource: 'work ahead of it gives the resource back',
    suspended: 'tutti resume, at the organization that suspended it',
    paused: 'the rollback or migration ends',
    incident:
      'an operator mends it: tutti retry, correct, perform, skip, move, dismiss, migrate, rollback or cancel',
    settling: 'the worker of withdrawn work reports, the lease runs out, or tutti skip',
    stopping: 'all who take part confirm that they have stopped',
    undoing: 'the undo tasks are done',
    changing: 'all partners answer, and the undo tasks are done',
  }),
);

export function localReasons(data: CaseData, org: string): Reason[] {
  return waitsOf(data).map(({ kind, since, task, until, assignee, detail }) => ({
    ...reasonOf(org, { kind, since, task: task?.name ?? null, until: until ?? null }),
    assignee,
    detail,
  }));
}

export function partnerReasons(org: string, waits: Wait[]): Reason[] {
  return waits.map((wait) => {
    if (wait.kind === 'incident')
      return { ...reasonOf(org, wait), freedBy: `its operator mends it: tutti ask CASE ${org}` };
    if (wait.kind !== 'cut-off') return reasonOf(org, wait);
    const detail = `from ${wait.task ?? 'one of its partners'}, for which it has frames`;
    return { org, kind: wait.kind, detail, freedBy: 'their link comes back' };
  });
}

export function unreachable({ org, backlog, alert, problem }: PartnerView): Reason {
  const waiting = backlog > 0 ? `${backlog} batches of frames wait for it` : undefined;
  return {
    org,
    kind: 'unreachable',
    detail: problem ?? alert ?? waiting,
    freedBy: 'its daemon or the link comes back',
  };
}

/** For a running case of which nobody who was asked has anything to say. */
export function silence({ plan }: CaseData, org: string): Reason {
  const initiator = plan.orgOf(plan.initiator);
  return initiator === org
    ? { org, kind: 'in-transit', freedBy: 'frames that are on their way arrive' }
    : {
        org: initiator,
        kind: 'elsewhere',
        detail: `with organizations that ${org} does not deal with`,
        freedBy: `ask ${initiator}, which can ask them all`,
      };
}

function reasonOf(org: string, { kind, since, task, until }: Wait): Reason {
  return {
    org,
    kind,
    task: task ?? undefined,
    since: timeOf(since),
    until: until === null ? undefined : timeOf(until),
    freedBy: FREED_BY.get(kind) ?? `ask ${org}`,
  };
}
