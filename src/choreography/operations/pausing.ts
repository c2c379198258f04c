/**
 * While a case or a task is suspended, nothing of it is offered, started or reported, and its
 * deadlines wait. Work that a worker holds goes on, and its result is kept until later.
 */
import { type Pause, Work } from '#proto';
import { wakeCase } from '../agents/enacter.js';
import { advanceAll, store } from '../agents/manager.js';
import { allot, resume } from '../agents/task-agent.js';
import { isHeld, move } from '../agents/work.js';
import { ROOT } from '../case/scope.js';
import type { Step } from '../step.js';
import { recordAction } from './authority.js';

const { PREPARING, QUEUED, OFFERED, RESERVED, CONCLUDING } = Work.State;

export type Pauser = 'own' | 'initiator' | 'procedure';

export function setPause(step: Step, pauser: Pauser, on: boolean): void {
  const { state } = step;
  const others = state.standing.pauses.filter((other) => other !== pauser);
  state.amend({ pauses: on ? [...others, pauser] : others });
  if (state.isPaused) for (const region of state.regions.all()) store(step, region);
  else advanceAll(step, state.regions.all());
  for (const work of state.work.all()) obeyHold(step, work);
  const run = state.runs.get(ROOT);
  if (run && run.missedAt !== null) wakeCase(step, run);
}

export function receivePause(step: Step, { on, petition }: Pause, from: string): void {
  if (from !== step.org) recordAction(step, on ? 'suspend' : 'resume', petition, { party: from });
  setPause(step, 'initiator', on);
}

/** Takes work off offer if it is held, and lets it go on if it no longer is. */
export function obeyHold(step: Step, work: Work): void {
  if (step.state.work.get(work.id) !== work) return;
  if (!isHeld(step, work)) {
    const isWaiting = work.state === PREPARING || work.state === CONCLUDING;
    if (work.state === RESERVED) allot(step, work);
    else if (isWaiting && !step.state.incidents.get(work.id)) resume(step, work);
  } else if (work.suspended || step.state.standing.pauses.some((by) => by !== 'procedure')) {
    giveWay(step, work);
  } else if (work.state === OFFERED) {
    // The procedure may change nothing, and must then not have cost the work its resources.
    move(step, work, RESERVED);
  }
}

/** Held work gives up its resources and its place in their queues, and is prepared anew later. */
export function giveWay(step: Step, work: Work): void {
  if (isHeld(step, work) && [OFFERED, QUEUED, RESERVED].includes(work.state))
    move(step, work, PREPARING);
}
