/** What a role must know of the nets in or beneath which it takes part. */
import type * as wire from '#proto';
import { reachable } from '../../schema/analysis/digraph.js';
import type { NetLayout, Site } from '../layout.js';
import type { Cut } from './context.js';

export function cutNet(cut: Cut, net: NetLayout, role: string): wire.Net[] {
  const roles = rolesUnder(cut, net);
  if (!roles.includes(role)) return [];
  const isRoot = net === cut.layout.root;
  const managers = managersOf(cut, net);
  const enders = net.sites.filter(({ node }) => node.ends === 'net');
  const cancellers = isRoot ? cut.layout.sites.filter(({ node }) => node.ends === 'case') : [];
  const deciders = [...enders, ...cancellers].map((site) => cut.placement.managerOf(site));
  const stoppers = [...new Set([...managers, ...deciders, ...(isRoot ? [cut.cancelJudge] : [])])];
  const { start, net: source } = net.graph;
  return [
    {
      id: cut.numbers.net(net),
      managers,
      stoppers,
      roles: stoppers.includes(role) ? roles : [],
      start: managers.includes(role) ? cut.flow(net, start, source.start, []) : null,
      endsEarly: enders.length > 0,
      catches: errorsTakenAbove(net),
    },
  ];
}

export function managersOf(cut: Cut, net: NetLayout): string[] {
  return net === cut.layout.root ? [cut.layout.initiator] : cut.rolesOf(net.callers);
}

function rolesUnder(cut: Cut, top: NetLayout): string[] {
  const { layout, placement } = cut;
  if (top === layout.root) return layout.schema.roles;
  const nets = reachable([top], ({ sites }) => sites.flatMap(({ subnet }) => subnet ?? []));
  const sites = [...nets].flatMap((net) => net.sites);
  const managers = sites.map((site) => placement.managerOf(site));
  return [...new Set([...managersOf(cut, top), ...cut.rolesOf(sites), ...managers])];
}

function errorsTakenAbove(net: NetLayout): string[] {
  const waiting = ({ callers }: NetLayout): Site[] =>
    callers.filter(({ task }) => task.each?.wait !== false);
  const above = reachable(waiting(net), (caller) => waiting(caller.net));
  return [...new Set([...above].flatMap(({ task }) => task.errors.map(({ code }) => code)))];
}
