/** Whether all that an organization holds of a case has a home in another version. */
import { isDeepStrictEqual } from 'node:util';
import {
  Effect,
  type Enablement,
  type Finding,
  type Migration,
  type Task,
  type Token,
  Work,
} from '#proto';
import { hasStarted } from '../agents/region.js';
import { fieldOf } from '../case/ids.js';
import type { Plan } from '../plan.js';
import type { Step } from '../step.js';
import { isOwed } from '../undo/effects.js';

export function migrationFindings(step: Step, { header }: Migration): Finding[] {
  const { state, plan, org } = step;
  const next = step.around.catalog.plan(header.deployment);
  const objection = (subject: string): Finding => ({ kind: 'objection', org, subject });
  if (next?.schema !== plan.schema || next.roles.length === 0)
    return [objection(`${org} has no part in that version`)];
  const rebound = plan.rolesBoundOtherwiseIn(next);
  if (rebound.length > 0)
    return [objection(`the role ${rebound.join(', ')} goes to another organization`)];
  if (
    state.rounds.size > 0 ||
    state.effects.all().some(isOwed) ||
    state.work.all().some(({ undoes }) => undoes)
  ) {
    return [objection('an undo is under way')];
  }

  const regions = state.regions.all();
  const judge = (subject: string, fits: boolean): Finding =>
    fits ? { kind: 'keep', org, subject } : objection(`${subject} has no place in the new version`);
  const tokens = regions.flatMap((region) => region.tokens);
  const running = regions.flatMap(({ enablements, leaving }) => [
    ...enablements.filter(hasStarted),
    ...leaving,
  ]);
  const findings = [
    ...tokens.map((token) => judge(describe(plan, token), next.places.has(token.place))),
    ...state.work
      .all()
      .filter(({ started }) => started)
      .map((work) => judge(`"${plan.task(work.task).name}"`, survivesAsWork(plan, next, work))),
    ...running
      .filter((each) => !survivesAtManager(plan, next, each))
      .map(({ task }) => judge(`"${plan.transition(task).name}"`, false)),
    ...state.effects
      .all()
      .filter((effect) => !survivesAsEffect(plan, next, effect))
      .map(({ task }) => judge(`the undo or finality of "${plan.task(task).name}"`, false)),
    ...misfitValues(step, next).map(objection),
  ];
  return [
    ...new Map(findings.map((finding) => [`${finding.kind} ${finding.subject}`, finding])).values(),
  ];
}

/** An offer that has taken no token is simply made anew. Both its ends come to the same answer. */
export function survivesAsOffer(plan: Plan, next: Plan, enablement: Enablement): boolean {
  return survivesAtManager(plan, next, enablement) && next.transition(enablement.task).contested;
}

export function survivesAsWork(plan: Plan, next: Plan, work: Work): boolean {
  const [old, task] = [plan.task(work.task), next.tasks.get(work.task)];
  if (task?.role !== old.role || !task.call !== !old.call) return false;
  // By organization, as that is all that the manager's side can tell.
  if (next.orgOf(task.manager) !== plan.orgOf(old.manager)) return false;
  if (!work.started) return task.contested;
  // Somebody is at it, or has been, and was told what to return.
  const isBegun = work.attempts > 0 || work.brood !== null || work.state === Work.State.CONCLUDING;
  return (
    task.work === old.work && (!isBegun || isDeepStrictEqual(contractOf(task), contractOf(old)))
  );
}

function survivesAtManager(plan: Plan, next: Plan, { task }: Enablement): boolean {
  const [old, transition] = [plan.transition(task), next.transitions.get(task)];
  return transition?.role === old.role && transition.composite === old.composite;
}

function survivesAsEffect(plan: Plan, next: Plan, { task: id, state }: Effect): boolean {
  const [old, task] = [plan.task(id), next.tasks.get(id)];
  return (
    !!task &&
    (state === Effect.State.UNDONE || (task.final === old.final && !task.undo === !old.undo))
  );
}

function contractOf({ writes, call }: Task): unknown {
  const { item, wait, open } = call?.each ?? {};
  return [
    writes.map(({ field }) => field),
    call?.net,
    call?.passes,
    item?.field,
    item?.readers,
    wait,
    open,
  ];
}

function misfitValues({ state }: Step, next: Plan): string[] {
  return state.values.all().flatMap(({ id, json }) => {
    const field = next.fields.get(fieldOf(id));
    if (!field || json === null) return [];
    const complaints = field.checks.map((check) => check(JSON.parse(json), field.name));
    return complaints.includes(undefined) ? [] : `in the new version, ${String(complaints[0])}`;
  });
}

function describe(plan: Plan, token: Token): string {
  const { sources, consumers } = plan.place(token.place);
  const from = sources.find(({ task }) => task === token.task)?.name ?? 'an earlier version';
  const to = consumers.map((task) => `"${plan.transition(task).name}"`).join(' or ');
  return `the token from "${from}"${to && ` to ${to}`}`;
}
