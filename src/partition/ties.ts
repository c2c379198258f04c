import type { OrJoinPlan } from '../schema/analysis/or-joins.js';
import { at } from '../schema/graph.js';
import { groupBy } from './grouping.js';
import { type NetLayout, producersOf, type Site, sitesAt, usersOf } from './layout.js';

/** Tasks whose tokens one manager must see or change at once, and why. */
export interface Tie {
  sites: Site[];
  reason: string;
}

export function tiesIn(net: NetLayout, orJoins: Map<number, OrJoinPlan>): Tie[] {
  const central = net.graph.net.manager !== undefined;
  return [
    ...(central ? [{ sites: net.sites, reason: 'the net names its manager' }] : []),
    ...sharedPlaces(net),
    ...mutexes(net.sites),
    ...net.sites.flatMap(cancellation),
    ...[...orJoins].flatMap(([join, plan]) => orJoin(at(net.sites, join), plan)),
  ];
}

export function mutexes(sites: Site[]): Tie[] {
  return [...groupBy(sites, ({ task }) => task.mutex)].flatMap(([mutex, holders]) =>
    mutex === undefined ? [] : [{ sites: holders, reason: `mutex "${mutex}"` }],
  );
}

/** A token that comes late to such a place harms nobody, so its producers stay outside. */
function sharedPlaces(net: NetLayout): Tie[] {
  return net.graph.places.flatMap(({ id, name, consumers, watchers }) => {
    const sites = usersOf(net, id);
    return [
      ...(consumers.length > 1 ? [{ sites, reason: `deferred choice at "${String(name)}"` }] : []),
      ...(watchers.length > 0 ? [{ sites, reason: `milestone "${String(name)}"` }] : []),
    ];
  });
}

function cancellation(canceller: Site): Tie[] {
  const { net, node, task } = canceller;
  if (!Array.isArray(task.cancels)) return [];
  const joins = node.forgives.map((debt) => debt.task);
  const sites = [canceller, ...sitesAt(net, [...node.withdraws, ...joins])];
  return [{ sites: [...sites, ...around(net, node.clears)], reason: `"${task.name}" cancels` }];
}

function orJoin(join: Site, plan: OrJoinPlan): Tie[] {
  if (plan.kind === 'matched') return [];
  const sites = [join, ...sitesAt(join.net, plan.tasks), ...around(join.net, plan.places)];
  return [{ sites, reason: `OR-join "${join.task.name}"` }];
}

/** Includes the producers: a token on its way would escape a cancellation or an OR-join. */
function around(net: NetLayout, places: number[]): Site[] {
  return places.flatMap((place) => {
    const users = usersOf(net, place);
    return users.length === 0 ? [] : [...users, ...producersOf(net, place)];
  });
}

/**
 * The tasks whose claim needs a grant: those whose offer something else can take away, and the
 * joins whose next offer depends on when this one starts.
 */
export function contestedIn(net: NetLayout, matched: ReadonlyMap<Site, Site>): Set<Site> {
  const crowded = net.graph.places.filter(({ id }) => usersOf(net, id).length > 1);
  return new Set([
    ...crowded.flatMap(({ id }) => usersOf(net, id)),
    ...net.sites.filter(({ task }) => (task.while ?? task.mutex ?? task.deadline) !== undefined),
    ...net.sites.filter(({ node }) => typeof node.join === 'number'),
    ...net.sites.filter((site) => site.node.join === 'or' && !matched.has(site)),
    ...net.sites.flatMap(({ node }) => [
      ...sitesAt(net, node.withdraws),
      ...node.clears.flatMap((place) => usersOf(net, place)),
    ]),
  ]);
}
