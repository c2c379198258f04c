/** The managers' half of a partition. */
import type * as wire from '#proto';
import { writtenFields } from '../../schema/dataflow.js';
import { at, detoursOf } from '../../schema/graph.js';
import { type NetLayout, producersOf, type Site, sitesAt, usersOf } from '../layout.js';
import type { Cut } from './context.js';
import { managersOf } from './nets.js';

export function cutTransition(cut: Cut, site: Site): wire.Transition {
  const { placement, numbers } = cut;
  const { task, node, net } = site;
  const { deadline } = task;
  const place = (position: number): number => numbers.place(net, position);
  const join = placement.matched.has(site) ? 'matched' : node.join;
  const sources = [node.inputs, node.milestone ?? []].flat();
  const carried = new Set([
    ...writtenFields(task),
    ...sources.flatMap((source) => [...cut.disclosure.liveAt(net, source)]),
  ]);
  return {
    id: numbers.task(site),
    name: task.name,
    net: numbers.net(net),
    region: cut.region(site),
    role: placement.roleOf(site),
    contested: placement.contested.has(site),
    composite: site.subnet !== undefined,
    join: typeof join === 'number' ? 'quorum' : join,
    quorum: typeof join === 'number' ? join : null,
    inputs: node.inputs.map(place),
    split: node.split,
    outputs: node.outputs.map((output, index) => ({
      ...cut.flow(net, output.place, at(task.next, index).to, carried),
      guarded: output.guarded,
    })),
    counts: cut.countingSplits.has(site),
    milestone: node.milestone === undefined ? null : place(node.milestone),
    mutex: task.mutex === undefined ? null : numbers.mutex(task.mutex),
    clears: node.clears.map(place),
    withdraws: sitesAt(net, node.withdraws).map((other) => numbers.task(other)),
    forgives: node.forgives.map((debt) => ({
      task: numbers.task(at(net.sites, debt.task)),
      place: place(debt.place),
      work: null,
    })),
    ends: node.ends ?? null,
    writes: numbers.fields(writtenFields(task)),
    detours: detoursOf(task).map(({ next }, detour) => ({
      flows: next.map((to, index) =>
        cut.flow(net, at(at(node.detours, detour).places, index), to, carried),
      ),
    })),
    deadline: deadline
      ? { due: cut.due(deadline), keep: deadline.keep, everyMs: deadline.everyMs ?? null }
      : null,
    fails: task.fails ?? null,
    indebts: task.undo !== undefined,
    unwinds: task.undoes.length > 0,
    commits: site === cut.lastChance,
  };
}

export function cutPlaces(cut: Cut, net: NetLayout, role: string): wire.Place[] {
  const { placement, numbers } = cut;
  return net.graph.places.flatMap(({ id, name, consumers }) => {
    const [user] = usersOf(net, id);
    if (!user || placement.managerOf(user) !== role) return [];
    const starters = id === net.graph.start ? managersOf(cut, net) : [];
    return {
      id: numbers.place(net, id),
      net: numbers.net(net),
      region: cut.region(user),
      named: name !== undefined,
      consumers: sitesAt(net, consumers).map((site) => numbers.task(site)),
      sources: [
        ...starters.map((sender) => ({ task: 0, name: 'start', sender })),
        ...producersOf(net, id).map((site) => ({
          task: numbers.task(site),
          name: site.task.name,
          sender: placement.managerOf(site),
        })),
      ],
    };
  });
}
