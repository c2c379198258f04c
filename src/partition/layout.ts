import { reachable } from '../schema/analysis/digraph.js';
import { collectionDepths } from '../schema/dataflow.js';
import { at, buildGraph, type Graph, type TaskNode } from '../schema/graph.js';
import { MAX_SUBNET_DEPTH } from '../schema/limits.js';
import type { Net, Schema, Task } from '../schema/model.js';
import { normalizeTask } from '../schema/normalize.js';

/** A net of a schema. Its `id` and `placeOffset` tell it and its places from those of other nets. */
export interface NetLayout {
  id: number;
  graph: Graph;
  sites: Site[];
  /** The tasks that run this net. */
  callers: Site[];
  /** Added to a place's position in the graph. */
  placeOffset: number;
  /** Whether this net only wraps the work of an `each` that has no subnet. */
  implicit: boolean;
  /** How many lists deep a collected field stands here. */
  depthOf(field: string): number;
}

/** A task in its net. */
export interface Site {
  id: number;
  task: Task;
  node: TaskNode;
  net: NetLayout;
  subnet?: NetLayout;
  undo?: UndoSite;
}

export interface UndoSite {
  task: Task;
  net: NetLayout;
}

export interface Layout {
  schema: Schema;
  initiator: string;
  root: NetLayout;
  nets: NetLayout[];
  sites: Site[];
}

export function layOut(original: Schema): Layout {
  const schema = withImplicitNets(original);
  const depths = collectionDepths(schema, MAX_SUBNET_DEPTH);
  const sites: Site[] = [];
  let placeOffset = 0;

  const nets = schema.nets.map((net, id) => {
    const graph = buildGraph(net);
    const layout: NetLayout = {
      id,
      graph,
      sites: [],
      callers: [],
      placeOffset,
      implicit: id >= original.nets.length,
      depthOf: (field) => Math.max(0, ...(depths.get(net)?.get(field) ?? [])),
    };
    for (const node of graph.tasks) {
      const site = { id: sites.length + 1, task: node.task, node, net: layout };
      sites.push(site);
      layout.sites.push(site);
    }
    placeOffset += graph.places.length;
    return layout;
  });

  const netsByName = new Map(nets.map((net) => [net.graph.net.name, net]));
  for (const site of sites.filter(({ task }) => task.net !== undefined)) {
    site.subnet = netsByName.get(site.task.net);
    site.subnet?.callers.push(site);
  }
  for (const site of sites) {
    const { net } = site.net.implicit ? at(site.net.callers, 0) : site;
    const task = net.graph.net.undoTasks.find(({ name }) => name === site.task.undo);
    site.undo = task && { task, net };
  }
  return { schema, initiator: at(schema.roles, 0), root: at(nets, 0), nets, sites };
}

/** The sites at these positions in a net's graph. */
export function sitesAt(net: NetLayout, positions: readonly number[]): Site[] {
  return positions.map((position) => at(net.sites, position));
}

export function producersOf(net: NetLayout, place: number): Site[] {
  return sitesAt(net, at(net.graph.places, place).producers);
}

/** The tasks that take a place's tokens or look at them. With none, a branch ends there. */
export function usersOf(net: NetLayout, place: number): Site[] {
  const { consumers, watchers } = at(net.graph.places, place);
  return sitesAt(net, [...consumers, ...watchers]);
}

/** The undoable and final tasks in the runs that a threshold may cut short. */
export function trimmedBy({ task, subnet }: Site): Site[] {
  if (task.each?.threshold === undefined || !subnet || subnet.implicit) return [];
  const nets = reachable([subnet], ({ sites }) => sites.flatMap((site) => site.subnet ?? []));
  const sites = [...nets].flatMap((net) => net.sites);
  return sites.some(({ undo }) => undo) ? sites.filter((site) => site.undo ?? site.task.final) : [];
}

/** The work that `undoes` means by a name: of a plain `each`, that is its instances. */
export function undoneBy({ task, net }: Site): Site[] {
  if (task.undoes.length === 0) return [];
  return net.sites
    .filter((other) => task.undoes.includes(other.task.name))
    .map((other) => (other.subnet?.implicit ? at(other.subnet.sites, 0) : other));
}

/** Gives each plain multiple-instance task a subnet of one task, so that agents know one form. */
function withImplicitNets(schema: Schema): Schema {
  const implicit: Net[] = [];
  const wrap = (task: Task, { name: outer = '' }: Net): Task => {
    if (!task.each || task.net !== undefined) return task;
    const { name, role, writes, undo } = task;
    const instance = normalizeTask(name, {
      role,
      reads: [...task.reads, task.each.as],
      writes,
      undo,
    });
    // An author cannot write this name.
    const net = `${outer}/${name}`;
    implicit.push({ name: net, start: name, tasks: [instance], undoTasks: [], places: [] });
    return { ...task, net, work: false, undo: undefined };
  };
  const rewrite = (net: Net): Net => ({ ...net, tasks: net.tasks.map((task) => wrap(task, net)) });
  const [root, ...subnets] = schema.nets;
  return { ...schema, nets: [rewrite(root), ...subnets.map(rewrite), ...implicit] };
}
