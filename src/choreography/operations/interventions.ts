/** An operator's actions on a case. Each is checked before it changes anything, and is recorded. */
import { type Duty, type Petition, Work } from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Intervention } from '../../api/operations.js';
import { resetRuns } from '../agents/cycles.js';
import { raiseIncident, resolveIncident } from '../agents/incidents.js';
import { advanceAll } from '../agents/manager.js';
import { resume } from '../agents/task-agent.js';
import { digest } from '../case/ids.js';
import { ROOT } from '../case/scope.js';
import { UNTIMED } from '../case/tables.js';
import type { Step } from '../step.js';
import { settleEffect } from '../undo/effects.js';
import {
  demandNoProcedure,
  demandOwner,
  demandResponsible,
  petitionOf,
  recordAction,
} from './authority.js';
import { requestCancel } from './cancelling.js';
import { correct } from './corrections.js';
import { handTo } from './duties.js';
import { moveFlow, performByHand, skip } from './moving.js';
import { obeyHold, setPause } from './pausing.js';
import {
  authorize,
  nameOf,
  selectDuties,
  selectSettling,
  selectWork,
  someWork,
  theWork,
} from './selection.js';

type Of<Kind> = Intervention & { kind: Kind };

/** Throws a TuttiError, having changed nothing, if the action is refused. */
export function intervene(step: Step, action: Intervention): void {
  const petition = petitionOf(action);
  if (action.kind === 'cancel') {
    requestCancel(step, petition);
    return;
  }
  if (step.state.standing.closed) throw new TuttiError('conflict', 'The case has ended.');
  const task = 'task' in action ? nameOf(step, action.task) : undefined;
  const subject =
    'to' in action
      ? ` to ${action.to}`
      : 'field' in action
        ? ` ${action.field}`
        : 'org' in action
          ? ` ${action.org}`
          : '';
  // Recorded first, so that the history shows the cause before its effects.
  recordAction(step, action.kind + subject, petition, { task });
  try {
    carryOut(step, action);
  } catch (error) {
    step.state.retractEvent();
    throw error;
  }
}

function carryOut(step: Step, action: Exclude<Intervention, { kind: 'cancel' }>): void {
  switch (action.kind) {
    case 'retry':
      retry(step, action);
      return;
    case 'suspend':
    case 'resume':
      hold(step, action);
      return;
    case 'skip':
      if (!giveUpOnWorkers(step, action)) skip(step, theWork(step, action));
      return;
    case 'perform':
      performByHand(step, theWork(step, action), action);
      return;
    case 'move':
      demandOwner(step, action, 'move the flow');
      moveFlow(step, theWork(step, action), action.to);
      return;
    case 'correct':
      demandOwner(step, action, 'correct data');
      demandNoProcedure(step);
      correct(step, action.field, action.value, action.validFrom);
      return;
    case 'reassign':
      reassign(step, action);
      return;
    case 'decline':
      decline(step, action);
      return;
    case 'dismiss':
      dismiss(step, action);
      return;
    case 'ask':
      ask(step, action);
  }
}

function retry(step: Step, action: Of<'retry'>): void {
  const { DELEGATED, DETACHED } = Work.State;
  const isMendable = ({ id, state }: Work): boolean =>
    !!step.state.incidents.get(id) && state !== DELEGATED && state !== DETACHED;
  const failed = selectWork(step, action.task).filter(isMendable);
  const untimed = step.state.regions.inGroup(UNTIMED);
  if (failed.length + untimed.length === 0)
    throw new TuttiError(
      'conflict',
      `No task of this case has an incident at ${step.org} that a retry could mend.`,
    );
  authorize(step, action, failed);
  for (const work of failed) {
    resolveIncident(step, work.id);
    resetRuns(step, work);
    work.faults = 0;
    work.past = { ...work.past, spin: 0 };
    step.state.work.put(work);
    resume(step, work);
  }
  advanceAll(step, untimed);
}

/** Withdrawn work is undone without waiting for its lease to run out. Says whether there was any. */
function giveUpOnWorkers(step: Step, action: Of<'skip'>): boolean {
  const effects = selectWork(step, action.task).length > 0 ? [] : selectSettling(step, action.task);
  for (const effect of authorize(step, action, effects)) settleEffect(step, effect);
  return effects.length > 0;
}

/** The initiator suspends a case everywhere. A partner suspends only its own part. */
function hold(step: Step, action: Of<'suspend' | 'resume'>): void {
  const on = action.kind === 'suspend';
  if (action.task !== undefined) {
    for (const work of authorize(step, action, someWork(step, action.task))) {
      work.suspended = on || null;
      step.state.work.put(work);
      obeyHold(step, work);
    }
    return;
  }
  demandOwner(step, action, `${action.kind} a case`);
  const held = step.state.work.all().find(({ suspended }) => suspended);
  if (!on && held && !step.state.isPaused) {
    const { name } = step.plan.task(held.task);
    throw new TuttiError(
      'conflict',
      `Only tasks are suspended, such as "${name}". Name the one to resume.`,
    );
  }
  if (step.isMine(step.plan.initiator)) {
    for (const org of step.plan.orgsIn(0))
      step.sendToOrg(org, 'pause', { on, petition: petitionOf(action) });
  } else if (on || step.state.standing.pauses.includes('own') || !step.state.isPaused) {
    setPause(step, 'own', on);
  } else {
    throw new TuttiError(
      'forbidden',
      `${step.plan.orgOf(step.plan.initiator)} has suspended the case, and only it may resume it.`,
    );
  }
}

function reassign(step: Step, action: Of<'reassign'>): void {
  demandOwner(step, action, 'reassign work');
  if (step.around.absent.has(action.to)) throw new TuttiError('conflict', `${action.to} is away.`);
  const { owner } = step.policyFor();
  const line = owner === undefined || owner === action.to ? [action.to] : [action.to, owner];
  const unassigned = (action.task === undefined ? [] : selectWork(step, action.task))
    .filter(({ id }) => !step.state.duties.get(id))
    .map(({ id, task }) => ({ id, task: step.plan.task(task).name }) as Duty);
  const duties = [...selectDuties(step, action.task), ...unassigned];
  if (duties.length === 0)
    throw new TuttiError('not_found', 'Nothing here matches that could be assigned.');
  for (const duty of duties) handTo(step, duty, line);
}

function decline(step: Step, { as, task }: Of<'decline'>): void {
  const duties = selectDuties(step, task).filter(({ assignee }) => assignee === as);
  if (duties.length === 0)
    throw new TuttiError('forbidden', `Nothing of that is assigned to ${String(as)}.`);
  if (duties.some(({ substitutes }) => substitutes.length === 0)) {
    throw new TuttiError('conflict', `Nobody comes after ${String(as)}. Reassign it instead.`);
  }
  for (const duty of duties) handTo(step, duty, duty.substitutes, 'declined');
}

/** Closes what was only a message to this organization: a partner's request, or an overdue case. */
function dismiss(step: Step, action: Of<'dismiss'>): void {
  const notes = step.state.incidents.all().filter(({ dismissible }) => dismissible);
  if (notes.length === 0)
    throw new TuttiError('conflict', 'The case has no request or warning to dismiss here.');
  for (const { id } of notes) demandResponsible(step, action, id, undefined);
  for (const { id } of notes) resolveIncident(step, id);
}

function ask(step: Step, action: Of<'ask'>): void {
  const others = [...step.plan.orgs].filter((org) => org !== step.org);
  if (!others.includes(action.org)) {
    throw new TuttiError(
      'not_found',
      `In this case, ${step.org} deals only with ${others.join(', ')}.`,
    );
  }
  step.sendToOrg(action.org, 'ask', petitionOf(action));
}

/** A partner may ask. What is done about it is up to this organization. */
export function receiveRequest(step: Step, { by, reason }: Petition, from: string): void {
  const message = `${by === null ? from : `${by} at ${from}`} asks: ${String(reason)}`;
  const role = step.plan.roles[0] ?? '';
  raiseIncident(step, {
    id: digest(message),
    scope: ROOT,
    role,
    message,
    dismissible: true,
  });
}
