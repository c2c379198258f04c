/**
 * Takes back one run of a task and all that came of it. The tokens that this work took from other
 * work are put back, with the pasts that they had, and so the data are as they were.
 */
import { type Cause, Event, type Finding, type Firing, type Rollback } from '#proto';
import { Multimap, reachable } from '../../schema/analysis/digraph.js';
import { firstPast } from '../agents/enacter.js';
import { clearScope } from '../agents/halting.js';
import { resolveIncident } from '../agents/incidents.js';
import { store } from '../agents/manager.js';
import { regionAt } from '../agents/region.js';
import { discard } from '../agents/work.js';
import { sum } from '../case/credit.js';
import { digest } from '../case/ids.js';
import { inDebt, merge, withVersions } from '../case/past.js';
import { lineage, ROOT, rootWorkOf } from '../case/scope.js';
import type { Step } from '../step.js';

/** Orders go to all partners, so they name a task in a way that only those who know it can read. */
export function veil({ state }: Step, name: string): string {
  return digest(`${state.id} ${name}`);
}

export function unveil(step: Step, { task }: Rollback): string | undefined {
  const known = [...step.plan.transitions.values(), ...step.plan.tasks.values()];
  return known.find(({ name }) => veil(step, name) === task)?.name;
}

export function surveyCauses(step: Step, rollback: Rollback): Cause[] {
  const { state, plan } = step;
  const name = unveil(step, rollback);
  const earlierInRegion = new Multimap<number | undefined, string>();
  return state.firings
    .all()
    .flatMap(({ id, task, clock, tokens, after, victims, legacy }): Cause[] => {
      const transition = plan.transitions.get(task);
      // An OR-join fired because of where the other tokens of its region had gone.
      const watched = transition?.join === 'or' ? earlierInRegion.get(transition.region) : [];
      const sources = [
        ...tokens.map(({ work }) => work),
        ...after,
        ...victims,
        ...watched,
        ...(legacy ? [legacy.work] : []),
      ];
      earlierInRegion.add(transition?.region, id);
      return [
        { work: id, after: sources, clock: transition && transition.name === name ? clock : null },
        // Work that was cancelled comes back with the cancellation.
        ...victims.map((victim) => ({ work: victim, after: [id], clock: null })),
      ];
    });
}

/** The latest run of the task, and all that must go with it. Nothing if it has not run. */
export function chooseRollback(causes: Cause[]): string[] {
  const consequences = new Multimap<string, string>();
  for (const { work, after } of causes) for (const source of after) consequences.add(source, work);
  const latest = causes
    .filter(({ clock }) => clock !== null)
    .sort((a, b) => Number(a.clock) - Number(b.clock))
    .at(-1);
  return latest ? [...reachable([latest.work], consequences.get)] : [];
}

export function rollbackFindings(step: Step, { works }: Rollback): Finding[] {
  const { state, plan, org } = step;
  const doomed = new Set(works);
  const done = completedAmong(step, doomed).flatMap(({ event, task: id }): Finding | [] => {
    const task = plan.tasks.get(id);
    const hasEffect = !!state.effects.get(event.work ?? '');
    if (task?.final && hasEffect)
      return { kind: 'objection', org, subject: `"${task.name}" is final` };
    if (task?.undo) return hasEffect ? { kind: 'undo', org, subject: task.name } : [];
    return task?.work && event.kind === Event.Kind.COMPLETED
      ? { kind: 'no-undo', org, subject: task.name }
      : [];
  });
  const open = state.work.all().flatMap(({ id, scope, task: number, attempts }): Finding | [] => {
    const { name: subject, work, undo } = plan.task(number);
    if (!work || !doomed.has(rootWorkOf(scope, id)) || state.endings.has(id)) return [];
    return { kind: attempts === 0 ? 'withdraw' : undo ? 'undo' : 'no-undo', org, subject };
  });
  return [...done, ...open];
}

/** Returns the credit of the root net that is here afterwards. */
export function rollBack(step: Step, { works }: Rollback, revival: string): string {
  const { state } = step;
  const doomed = new Set(works);
  const undone = completedAmong(step, doomed);
  const scopes = [state.regions.all(), state.work.all()].flat().map(({ scope }) => scope);
  const broods = [
    ...scopes,
    ...[state.runs.all(), state.presences.all()].flat().map(({ id }) => id),
  ];
  for (const brood of new Set(broods.flatMap((scope) => lineage(scope).at(-1) ?? []))) {
    if (doomed.has(rootWorkOf(brood, ''))) clearScope(step, brood);
  }
  for (const work of state.work.all()) if (doomed.has(work.id)) discard(step, work);
  for (const { event } of undone)
    step.record(Event.Kind.ROLLED_BACK, { task: event.task, work: event.work });
  forgetWrites(
    step,
    undone.flatMap(({ event }) => event.outcome?.versions.map(({ writer }) => writer) ?? []),
  );

  const stands = ({ work }: { work: string | null }): boolean => !doomed.has(work ?? '');
  for (const region of state.regions.all().filter(({ scope }) => scope === ROOT)) {
    region.tokens = region.tokens.filter(stands);
    region.enablements = region.enablements.filter(stands);
    region.leaving = region.leaving.filter(stands);
    region.debts = region.debts.filter(stands);
    region.legacies = region.legacies.filter(stands);
    state.regions.put(region);
  }
  for (const firing of state.firings.all())
    if (doomed.has(firing.id)) putBack(step, firing, stands, revival);
  for (const { id } of state.diversions.all()) state.diversions.delete(id);

  const regions = state.regions.all().filter(({ scope }) => scope === ROOT);
  const holders = regions.flatMap(({ tokens, enablements, leaving }) => [
    ...tokens,
    ...enablements,
    ...leaving,
  ]);
  const lingering = state.work.all().filter(({ scope }) => scope === ROOT);
  return sum([...holders, ...lingering].flatMap(({ credit }) => credit ?? []));
}

/** At the initiator: the credit that is out is counted anew, since ended branches have come back. */
export function reopenRun(step: Step, works: string[], credits: string[]): void {
  const { state } = step;
  const run = state.runs.get(ROOT);
  if (!run) return;
  for (const id of works) state.remnants.delete(id);
  run.past = inDebt(merge([firstPast(step), ...state.remnants.all().map(({ past }) => past)]));
  run.outstanding = sum(credits);
  run.parked = [];
  state.runs.put(run);
  resolveIncident(step, digest(ROOT));
}

function putBack(
  step: Step,
  firing: Firing,
  stands: (source: { work: string | null }) => boolean,
  revival: string,
): void {
  const { state, plan } = step;
  state.firings.delete(firing.id);
  const transition = plan.transitions.get(firing.task);
  if (!transition) return;
  if (transition.commits) state.amend({ committed: null });
  const region = regionAt(step, ROOT, transition.region);
  region.tokens.push(...firing.tokens.filter(stands).map((token) => ({ ...token, revival })));
  region.debts.push(...firing.forgiven.filter(stands));
  if (firing.legacy && stands(firing.legacy)) region.legacies.push(firing.legacy);
  store(step, region);
}

function forgetWrites({ state }: Step, writers: string[]): void {
  const presence = state.presences.get(ROOT);
  if (!presence?.written) return;
  const gone = new Set(writers);
  presence.written = withVersions(
    presence.written,
    presence.written.versions.filter(({ writer }) => !gone.has(writer)),
  );
  state.presences.put(presence);
}

function completedAmong({ state }: Step, doomed: Set<string>): { event: Event; task: number }[] {
  return [...state.endings].flatMap(([id, event]) =>
    event.outcome && doomed.has(rootWorkOf(event.outcome.scope, id))
      ? { event, task: event.outcome.task }
      : [],
  );
}
