/**
 * Moves a case to another version. Tasks, places and fields keep their numbers between versions, so
 * all that still has a home stays as it is.
 */
import { Event, type Header, type Migration, type Past, type Region, type Write } from '#proto';
import { TuttiError } from '../../api/errors.js';
import { resolveIncident } from '../agents/incidents.js';
import { mutexesHeld } from '../agents/offers.js';
import { store } from '../agents/manager.js';
import { hasStarted, regionAt } from '../agents/region.js';
import { withdrawBrood } from '../agents/subnets.js';
import { discard } from '../agents/work.js';
import { digest, valueId } from '../case/ids.js';
import { merge, NO_PAST, withVersions } from '../case/past.js';
import type { Scope } from '../case/scope.js';
import { groupBy } from '../../partition/grouping.js';
import type { Plan } from '../plan.js';
import type { Step } from '../step.js';
import { publicationBy } from './corrections.js';
import { survivesAsOffer, survivesAsWork } from './fit.js';

/** At the initiator. By default the case goes to the version that new cases use. */
export function planMigration(
  { state, plan, around }: Step,
  version: string | undefined,
): Migration {
  const target = around.catalog.planToStart(plan.schema, version);
  if (target.id === plan.id)
    throw new TuttiError('conflict', `The case is already on version ${plan.version}.`);
  const { key, startedAt } = state.header as Header;
  const [header] = around.vouchers.issue([
    { caseId: state.id, deployment: target.id, key, startedAt },
  ]) as [Header];
  return { header, writes: [], withheld: [] };
}

/** An organization is told which values it will lack, and not who has them. */
export function migrationFor({ header, writes }: Migration, org: string): Migration {
  const idOf = ({ version }: Write): string => valueId(version.field, version.writer);
  const sent = new Set(writes.filter(({ holders }) => holders.includes(org)).map(idOf));
  return {
    header,
    writes: writes.map(({ scope, version }) => ({ scope, version, holders: [] })),
    withheld: writes.map(idOf).filter((id) => !sent.has(id)),
  };
}

/** Tokens have dropped the versions that nothing read. The new version may read them. */
export function surveyWrites(step: Step, { header }: Migration): Write[] {
  const next = step.around.catalog.plan(header.deployment);
  return [...step.state.endings].flatMap(([id, { outcome }]) =>
    (outcome?.versions ?? []).map((version) => {
      const readers =
        next && outcome && version.writer === id
          ? publicationBy(next, outcome.task, version.field)?.readers
          : [];
      const holders = (readers ?? []).map((role) => (next as Plan).orgOf(role));
      return { scope: outcome?.scope ?? '', version, holders };
    }),
  );
}

export function migrate(step: Step, { header, writes, withheld }: Migration): void {
  const { state } = step;
  const next = step.around.catalog.plan(header.deployment);
  if (!next) return;
  for (const work of state.work.all()) {
    // The instances of a plain `each` are part of its offer, and stay or go with it.
    const isOffer = !work.started && !step.plan.task(work.task).instance;
    if (!isOffer || survivesAsWork(step.plan, next, work)) continue;
    if (work.brood) withdrawBrood(step, work);
    discard(step, work);
  }
  const regions = state.regions.all();
  for (const region of regions) {
    region.enablements = region.enablements.filter(
      (each) => hasStarted(each) || survivesAsOffer(step.plan, next, each),
    );
    state.regions.delete(region.id);
  }
  // What was noted for a rollback fits only the old version.
  for (const table of [state.firings, state.diversions])
    for (const { id } of table.all()) table.delete(id);

  step.plan = next;
  state.header = header;
  state.amend({ told: [], withheld: withheld.filter((id) => !state.values.get(id)) });
  step.record(Event.Kind.MIGRATED, { detail: `to version ${next.version}` });
  for (const region of regions) regroup(step, region);
  restoreVersions(step, writes);
}

/** Once all have changed over, values go to those who read them only in the new version. */
export function republish(step: Step): void {
  for (const [id, { outcome }] of step.state.endings) {
    for (const { field, writer } of outcome?.versions ?? []) {
      const value = writer === id && step.state.values.get(valueId(field, writer));
      if (value && outcome)
        step.publish(value, publicationBy(step.plan, outcome.task, field)?.readers ?? []);
    }
  }
}

/** Regions may have merged or come apart. */
function regroup(
  step: Step,
  { scope, tokens, enablements, leaving, debts, clocks, legacies, offersMade }: Region,
): void {
  const { places, transitions } = step.plan;
  const into = (id: number | undefined, add: (region: Region) => unknown): void => {
    if (id === undefined) return;
    const region = regionAt(step, scope, id);
    add(region);
    region.offersMade = Math.max(region.offersMade, offersMade);
    step.state.regions.put(region);
  };
  const regionOf = ({ task }: { task: number }): number | undefined =>
    transitions.get(task)?.region;
  for (const token of tokens)
    into(places.get(token.place)?.region, (region) => region.tokens.push(token));
  for (const each of enablements) into(regionOf(each), (region) => region.enablements.push(each));
  for (const each of leaving) into(regionOf(each), (region) => region.leaving.push(each));
  for (const debt of debts)
    if (places.has(debt.place)) into(regionOf(debt), (region) => region.debts.push(debt));
  for (const clock of clocks)
    if (transitions.get(clock.task)?.deadline)
      into(regionOf(clock), (region) => region.clocks.push(clock));
  for (const legacy of legacies) {
    const holder = [...transitions.values()].find(({ mutex }) => mutex === legacy.mutex);
    into(holder?.region, (region) => region.legacies.push(legacy));
  }
}

function restoreVersions(step: Step, writes: Write[]): void {
  const { state } = step;
  const byScope = groupBy(writes, ({ scope }) => scope);
  const restore = (scope: Scope, holder: { past: Past }, clock = holder.past.clock): void => {
    const { past } = holder;
    const carried = new Set(past.versions.map(({ field }) => field));
    const missing = (byScope.get(scope) ?? [])
      .filter(({ version }) => version.clock <= clock && !carried.has(version.field))
      .map(({ version }) => withVersions(NO_PAST, [version]));
    holder.past = withVersions(past, [...past.versions, ...merge(missing).versions]);
  };
  for (const region of state.regions.all()) {
    for (const holder of [...region.tokens, ...region.enablements, ...region.clocks])
      restore(region.scope, holder);
    region.holds = mutexesHeld(step, region);
    store(step, region);
  }
  for (const work of state.work.all()) {
    restore(work.scope, work);
    state.work.put(work);
  }
  for (const effect of state.effects.all()) {
    restore(effect.scope, effect);
    state.effects.put(effect);
  }
  for (const run of state.runs.all()) {
    restore(run.id, run, Infinity);
    run.parked = [];
    state.runs.put(run);
    resolveIncident(step, digest(run.id));
  }
}
