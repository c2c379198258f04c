/**
 * A cancellation or an OR-join can put one write after another with no token going between them.
 * Their manager is the only witness of that order, so it moves the clock on.
 */
import type { Enablement, Past, Region } from '#proto';
import { merge, NO_PAST } from '../case/past.js';
import type { Plan } from '../plan.js';
import type { Step } from '../step.js';
import { presenceIn } from './halting.js';

const sequencingRegions = new WeakMap<Plan, Set<number>>();

/** A result's past, with its writes placed after all that the region has accepted before. */
export function sequence(step: Step, region: Region, enablement: Enablement, past: Past): Past {
  if (!isSequencing(step.plan, region)) return past;
  // A region's record goes when its tokens do, so this is kept with the scope.
  const presence = presenceIn(step, region.scope);
  const earlier = presence.written ?? NO_PAST;
  const clock = Math.max(past.clock, earlier.clock + 1);
  // A subnet hands back the old version of a field that it has not written.
  const written = past.versions.filter((version) => version.clock > enablement.past.clock);
  const sequenced = { ...past, clock, versions: written.map((each) => ({ ...each, clock })) };
  // A task that ends its scope may yet lose to a rival.
  if (step.plan.transition(enablement.task).ends === null) {
    presence.written = merge([earlier, { ...sequenced, marks: [] }]);
    step.state.presences.put(presence);
  }
  return sequenced;
}

function isSequencing(plan: Plan, { region }: Region): boolean {
  let regions = sequencingRegions.get(plan);
  if (!regions) {
    const deciders = [...plan.transitions.values()].filter(
      ({ join, clears, withdraws }) => join === 'or' || clears.length + withdraws.length > 0,
    );
    sequencingRegions.set(plan, (regions = new Set(deciders.map((each) => each.region))));
  }
  return regions.has(region);
}
