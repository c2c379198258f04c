import type { Enactment, Partition } from '#proto';
import { Cut } from './cut/context.js';
import { cutFields } from './cut/fields.js';
import { cutNet } from './cut/nets.js';
import { Numbering } from './cut/numbering.js';
import { cutTask, cutUndoTasks, cutUnwinding } from './cut/tasks.js';
import { cutPlaces, cutTransition } from './cut/transitions.js';
import { type Layout, type Site, trimmedBy } from './layout.js';
import type { Placement } from './placement.js';

/** Cuts a schema into what each role must know, and nothing more. It extends the known names. */
export function partition(
  layout: Layout,
  placement: Placement,
  known: readonly string[],
): { partitions: Partition[]; names: string[] } {
  const cut = new Cut(layout, placement, new Numbering(known));
  const partitions = layout.schema.roles.map((role) => partitionFor(cut, role));
  return { partitions, names: cut.numbers.names };
}

function partitionFor(cut: Cut, role: string): Partition {
  const { layout, placement, cancelJudge: judge } = cut;
  const { schema, initiator, sites, nets } = layout;
  const own = sites.filter((site) => placement.roleOf(site) === role);
  const managed = sites.filter((site) => placement.managerOf(site) === role);
  const by = schema.cancel.by.filter((other) => role === judge || role === other);
  const asksThisRole = (site: Site): boolean =>
    [...(cutUnwinding(cut, site)?.roles ?? []), ...cut.rolesOf(trimmedBy(site))].includes(role);
  return {
    role,
    initiator,
    fields: cutFields(cut, role),
    tasks: [...own.map((site) => cutTask(cut, site)), ...cutUndoTasks(cut, role)],
    transitions: managed.map((site) => cutTransition(cut, site)),
    places: nets.flatMap((net) => cutPlaces(cut, net, role)),
    nets: nets.flatMap((net) => cutNet(cut, net, role)),
    enactment: role === initiator ? cutEnactment(cut) : null,
    cancel: by.length > 0 ? { by, judge } : null,
    recallers: cut.rolesOf(sites.filter(asksThisRole)),
  };
}

function cutEnactment(cut: Cut): Enactment {
  const { schema, sites } = cut.layout;
  const undoers = cut.rolesOf(sites.filter(({ undo }) => undo));
  return {
    input: schema.input.map((field) => cut.publication('input', field)),
    output: cut.numbers.fields(schema.output),
    undoers: undoers.length === 0 ? [] : [...new Set([...undoers, ...cut.finalRoles])],
    deadline: schema.deadline ? cut.due(schema.deadline) : null,
    fails: schema.deadline?.fails ?? null,
  };
}
