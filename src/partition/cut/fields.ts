/** The fields whose values a role sees, and so whose names and types it is told. */
import type * as wire from '#proto';
import {
  fieldsNeededToStart,
  fieldsOf,
  fieldsUsedOnCompletion,
  historyUsedBy,
} from '../../schema/dataflow.js';
import type { Site } from '../layout.js';
import type { Cut } from './context.js';

export function cutFields(cut: Cut, role: string): wire.Field[] {
  const { layout, placement } = cut;
  const { schema, initiator, nets, sites } = layout;
  const names = [
    ...(role === initiator ? [...schema.input, ...schema.output] : []),
    ...sites.flatMap((site) => [
      ...(placement.roleOf(site) === role ? fieldsSeenBy(site) : []),
      ...(placement.managerOf(site) === role ? fieldsOf(site.task.deadline?.at) : []),
      ...(site.undo?.task.role === role ? site.undo.task.reads : []),
    ]),
  ];
  const writers = new Map(names.map((name) => [name, new Set<string>()]));
  for (const { writer, field, readers } of cut.disclosure.publications()) {
    if (readers.has(role))
      writers.get(field)?.add(writer === 'input' ? initiator : placement.roleOf(writer));
  }
  return [...writers].map(([name, roles]) => ({
    id: cut.numbers.field(name),
    name,
    type: JSON.stringify(schema.data.get(name) ?? true),
    depth: Math.max(...nets.map((net) => net.depthOf(name))),
    writers: [...roles].sort(),
  }));
}

/** A subnet's manager passes fields in and out by number, and sees only what it computes with. */
function fieldsSeenBy({ task, subnet }: Site): string[] {
  return [
    ...fieldsNeededToStart(task),
    ...fieldsUsedOnCompletion(task),
    ...historyUsedBy(task).earlier,
    ...task.set.map(({ field }) => field),
    ...(subnet ? [] : task.writes),
    ...(task.each ? [task.each.as] : []),
  ];
}
