import type { Compiled } from '../partition/compile.js';
import { type NetLayout, type Site, usersOf } from '../partition/layout.js';
import type { Placement } from '../partition/placement.js';
import { at } from '../schema/graph.js';
import { branchLabels, dueLabels, taskNode } from './captions.js';
import type { Drawing, Node, Region, Sheet } from './model.js';
import { SheetBuilder, START } from './sheet-builder.js';

/** The whole schema, as only its author knows it. */
export function drawSchema({ name, layout, placement }: Compiled): Drawing {
  const sheets = layout.nets.filter((net) => !net.implicit).map((net) => drawNet(net, placement));
  return { title: name, roles: layout.schema.roles, sheets };
}

function drawNet(net: NetLayout, placement: Placement): Sheet {
  const sheet = new SheetBuilder();
  const { name: netName, start } = net.graph.net;
  sheet.connect('flow', START, start);

  for (const site of net.sites) {
    const { name, next, split, while: milestone, cancels } = site.task;
    sheet.add(nodeOf(site, placement), regionAround(site, placement));
    const labels = branchLabels(
      split,
      next.map(({ when }) => when),
    );
    next.forEach(({ to }, index) => sheet.connect('flow', name, to, labels[index]));
    if (milestone !== undefined) sheet.connect('milestone', milestone, name);
    if (Array.isArray(cancels)) for (const target of cancels) sheet.connect('cancel', name, target);
    connectRecovery(sheet, site);
  }
  for (const { name, role } of net.graph.net.undoTasks) {
    sheet.add({ id: name, shape: 'undo', name, role });
  }
  for (const { id, name } of net.graph.places) {
    if (name === undefined) continue;
    const [user] = usersOf(net, id);
    sheet.add({ id: name, shape: 'place', name }, user && regionAround(user, placement));
  }
  for (const { name, next } of net.graph.net.places) {
    for (const task of next) sheet.connect('flow', name, task);
  }
  return sheet.build(netName === undefined ? undefined : `subnet ${netName}`);
}

function connectRecovery(sheet: SheetBuilder, site: Site): void {
  const { name, errors, deadline } = site.task;
  for (const { code, next } of errors) {
    for (const to of next) sheet.connect('error', name, to, [code]);
  }
  if (deadline) {
    const kind = deadline.keep ? 'reminder' : 'deadline';
    for (const to of deadline.next) sheet.connect(kind, name, to, dueLabels(deadline));
  }
  // The layout moves the undo of a plain multiple-instance task to its instances.
  const { undo } = (site.subnet?.implicit ? at(site.subnet.sites, 0) : site).task;
  if (undo !== undefined) sheet.connect('undo', name, undo);
}

function nodeOf(site: Site, placement: Placement): Node {
  const { task, node, subnet } = site;
  // The layout wraps a plain multiple-instance task in a subnet, which its author never wrote.
  const isWrapped = subnet?.implicit === true;
  return taskNode({
    ...task,
    role: placement.roleOf(site),
    work: task.work || isWrapped,
    join: { kind: node.join, inputs: node.inputs.length },
    split: { kind: task.split, outputs: task.next.length },
    ends: node.ends,
    subnet: !isWrapped && task.net,
  });
}

/** Most tasks are a region of their own for no particular reason, which is not worth a frame. */
function regionAround(site: Site, placement: Placement): Region | undefined {
  const { id, reasons } = placement.regionOf(site);
  return reasons.length > 0 ? { id: String(id), manager: placement.managerOf(site) } : undefined;
}
