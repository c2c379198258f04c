import assert from 'node:assert/strict';
import { planOrJoins } from '../schema/analysis/or-joins.js';
import { at, placesFedBy } from '../schema/graph.js';
import { type Problem, quoted, taskPath } from '../schema/problem.js';
import { DisjointSets, groupBy } from './grouping.js';
import { type Layout, producersOf, type Site, usersOf } from './layout.js';
import { contestedIn, mutexes, type Tie, tiesIn } from './ties.js';

/** Tasks whose tokens one manager holds. Most are a single task, managed by its own role. */
export interface Region {
  id: number;
  sites: Site[];
  reasons: string[];
}

/** Gives every decision of a schema one owner. */
export class Placement {
  readonly regions: Region[];
  readonly problems: Problem[] = [];
  readonly contested: Set<Site>;
  /** OR-joins that their split can tell what to expect, and those splits. */
  readonly matched = new Map<Site, Site>();
  readonly #regionOf = new Map<Site, Region>();
  readonly #managers = new Map<Site, string>();

  constructor(private readonly layout: Layout) {
    const ties = layout.nets.flatMap((net) => {
      const orJoins = planOrJoins(net.graph);
      for (const [join, plan] of orJoins) {
        if (plan.kind === 'matched')
          this.matched.set(at(net.sites, join), at(net.sites, plan.split));
      }
      return tiesIn(net, orJoins);
    });
    const sets = new DisjointSets(layout.sites);
    for (const { sites } of ties) sets.merge(sites);
    this.regions = sets.groups().map((sites, id) => this.#addRegion(id, sites));
    this.#explain(ties);
    this.contested = new Set(layout.nets.flatMap((net) => [...contestedIn(net, this.matched)]));

    // A mutex holds across nets, so the regions that share one share their manager.
    for (const { sites } of mutexes(layout.sites)) sets.merge(sites);
    this.#appointManagers(sets.groups());
  }

  regionOf(site: Site): Region {
    const region = this.#regionOf.get(site);
    assert(region);
    return region;
  }

  managerOf(site: Site): string {
    return this.#managers.get(site) ?? this.layout.initiator;
  }

  /** A routing step that names no role is done where it is decided. */
  roleOf(site: Site): string {
    return site.task.role ?? this.managerOf(site);
  }

  #addRegion(id: number, sites: Site[]): Region {
    const region = { id, sites: sites.toSorted((a, b) => a.id - b.id), reasons: [] };
    for (const site of sites) this.#regionOf.set(site, region);
    return region;
  }

  #explain(ties: Tie[]): void {
    const named = this.layout.sites
      .filter(({ task }) => task.manager !== undefined)
      .map((site) => ({ sites: [site], reason: `"${site.task.name}" names its manager` }));
    const timed = this.layout.sites
      .filter(({ task }) => task.deadline)
      .map((site) => ({ sites: [site], reason: `deadline of "${site.task.name}"` }));
    for (const { sites, reason } of [...ties, ...named, ...timed]) {
      this.regionOf(at(sites, 0)).reasons.push(reason);
    }
  }

  #appointManagers(groups: Site[][]): void {
    const groupOf = new Map(groups.flatMap((group) => group.map((site) => [site, group])));
    const appoint = (site: Site, role: string | undefined): Site[] => {
      const group = groupOf.get(site) ?? [];
      if (role === undefined || this.#managers.has(site)) return [];
      for (const member of group) this.#managers.set(member, role);
      return group;
    };
    for (const group of groups) appoint(at(group, 0), this.#namedManager(group) ?? busiest(group));

    const spread = (neighbours: (site: Site) => Site[]): void => {
      const placed = [...this.#managers.keys()];
      for (const site of placed) {
        for (const other of neighbours(site)) placed.push(...appoint(other, this.managerOf(site)));
      }
    };
    const timed = new Map(groups.map((group) => [group, timedRoles(group)]));
    const timedAt = (site: Site): Set<unknown> => timed.get(groupOf.get(site) ?? []) ?? new Set();
    // A join without a role goes with what follows it, so that it costs no message of its own.
    spread((site) =>
      before(site).filter((other) => other.node.inputs.length > 1 && timedAt(other).size === 0),
    );
    const { root, initiator } = this.layout;
    for (const site of usersOf(root, root.graph.start)) appoint(site, initiator);
    // Other routing steps, and deadlines, go with what hands them their token. A deadline prefers
    // a role other than its task's, so that it holds while that one is down.
    spread((site) => after(site).filter((other) => !timedAt(other).has(this.managerOf(site))));
    spread(after);
  }

  #namedManager(group: Site[]): string | undefined {
    const named = group.flatMap(({ task, net }) => [task.manager, net.graph.net.manager]);
    const roles = [...new Set(named)].filter((role) => role !== undefined);
    if (roles.length > 1) {
      const { net, task } = group.find((site) => site.task.manager !== undefined) ?? at(group, 0);
      this.problems.push({
        code: 'two-managers',
        message: `"${task.name}" is in a region that is given to ${quoted(roles)}.`,
        fix: 'Name one manager for it.',
        path: taskPath(net.graph.net, task, 'manager'),
      });
    }
    return roles[0];
  }
}

function timedRoles(group: Site[]): Set<string | undefined> {
  return new Set(group.filter(({ task }) => task.deadline).map(({ task }) => task.role));
}

/** The role with the most tasks here, whose claims then need no message, unless it has a deadline. */
function busiest(group: Site[]): string | undefined {
  const timed = timedRoles(group);
  const roles = group
    .flatMap(({ task }) => task.role ?? [])
    .filter((role) => !timed.has(role))
    .sort();
  const tallies = [...groupBy(roles, (role) => role).values()];
  return tallies.sort((a, b) => b.length - a.length)[0]?.[0];
}

function before({ net, node }: Site): Site[] {
  return node.inputs.flatMap((place) => producersOf(net, place));
}

function after({ net, node, subnet }: Site): Site[] {
  const first = subnet ? usersOf(subnet, subnet.graph.start) : [];
  return [...first, ...placesFedBy(node).flatMap((place) => usersOf(net, place))];
}
