/**
 * Ends work by hand, and moves the flow on by skipping. The case so stays a run that the schema
 * allows: joins still wait, and nobody is left waiting for a value that will never be written.
 */
import { type Task, Work } from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { Completion } from '../../api/types.js';
import { stopLocally } from '../agents/halting.js';
import { resolveIncident } from '../agents/incidents.js';
import { conclude, takeOutput } from '../agents/results.js';
import { runsOf, stopBrood } from '../agents/subnets.js';
import { prepare } from '../agents/task-agent.js';
import { withWrites } from '../case/past.js';
import type { Step } from '../step.js';
import { dropRound } from '../undo/rounds.js';

const {
  PREPARING,
  TIMING,
  QUEUED,
  OFFERED,
  LEASED,
  BACKING_OFF,
  UNWINDING,
  DELEGATED,
  CONCLUDING,
  TRIMMING,
} = Work.State;
const UNDONE_YET = [PREPARING, TIMING, QUEUED, OFFERED, LEASED, BACKING_OFF, UNWINDING];

export function performByHand(step: Step, work: Work, given: Omit<Completion, 'id'>): void {
  const task = step.plan.task(work.task);
  if (!task.work)
    throw new TuttiError('conflict', `"${task.name}" has no work to do. Skip it instead.`);
  demandState(task, work, UNDONE_YET);
  takeOutput(step, work, given);
  work.intervention = { skipped: false, branch: null };
  proceed(step, work);
}

export function skip(step: Step, work: Work): void {
  demandState(step.plan.task(work.task), work, [...UNDONE_YET, DELEGATED, CONCLUDING]);
  markSkipped(step, work);
  proceed(step, work);
}

/** Work whose result is in keeps it, and only takes the branch that leads there. */
export function moveFlow(step: Step, work: Work, to: string): void {
  const task = step.plan.task(work.task);
  demandState(task, work, [...UNDONE_YET, DELEGATED, CONCLUDING]);
  const route = routeTo(step, task, to);
  if (work.state === CONCLUDING && work.error === null)
    work.intervention ??= { skipped: false, branch: null };
  else markSkipped(step, work);
  steer(step, work, route);
  proceed(step, work);
}

/** Skips a new piece of work if the flow is being moved past it. */
export function divert(step: Step, work: Work): void {
  if (step.state.diversions.size === 0) return;
  const diversion = step.state.diversions.get(`${work.scope} ${step.plan.task(work.task).name}`);
  if (!diversion) return;
  step.state.diversions.delete(diversion.id);
  markSkipped(step, work);
  steer(step, work, diversion.route);
}

/** Its fields become null: an older value may never have been sent to those who read on. */
function markSkipped(step: Step, work: Work): void {
  const { writes } = step.plan.task(work.task);
  work.intervention = { skipped: true, branch: null };
  work.error = null;
  work.more = [];
  work.past = withWrites(
    work.past,
    writes.map(({ field }) => field),
    '',
  );
}

function steer(step: Step, work: Work, [next, ...rest]: string[]): void {
  const { branches, errors } = step.plan.task(work.task);
  const branch = branches.findIndex(({ target }) => target === next);
  if (branch >= 0 && work.intervention) work.intervention.branch = branch;
  else work.error = errors.find(({ targets }) => targets.includes(String(next)))?.code ?? null;
  if (rest.length > 0)
    step.state.diversions.put({ id: `${work.scope} ${String(next)}`, route: rest });
}

function proceed(step: Step, work: Work): void {
  resolveIncident(step, work.id);
  dropRound(step, work.id);
  work.suspended = null;
  if (work.state === DELEGATED && work.started) {
    stopBrood(step, work, TRIMMING);
    return;
  }
  if (work.state === DELEGATED) stopLocally(step, runsOf(step, work));
  if (work.state !== CONCLUDING) work.brood = null;
  if (work.started) conclude(step, work);
  else prepare(step, work);
}

/** The shortest way there that passes only this organization's own tasks. */
function routeTo({ plan, org }: Step, from: Task, to: string): string[] {
  const own = new Map(
    [...plan.tasks.values()].filter(({ net }) => net === from.net).map((task) => [task.name, task]),
  );
  const routes = new Map<string, string[]>();
  const explore = ({ branches, errors }: Task, route: string[]): void => {
    for (const target of [
      ...branches.map((each) => each.target),
      ...errors.flatMap(({ targets }) => targets),
    ]) {
      if (!routes.has(target)) routes.set(target, [...route, target]);
    }
  };
  explore(from, []);
  for (const [name, route] of routes) {
    if (name === to) return route;
    const task = own.get(name);
    if (task) explore(task, route);
  }
  const choices =
    routes.size === 0 ? 'Nothing follows it.' : `It can go to ${[...routes.keys()].join(', ')}.`;
  const advice = `${choices} To go back, use a rollback.`;
  throw new TuttiError(
    'conflict',
    `No way from "${from.name}" to "${to}" passes only tasks of ${org}. ${advice}`,
  );
}

function demandState({ name }: Task, { state }: Work, allowed: Work.State[]): void {
  if (!allowed.includes(state))
    throw new TuttiError(
      'conflict',
      `"${name}" is already ending, or waits for a partner's verdict.`,
    );
}
