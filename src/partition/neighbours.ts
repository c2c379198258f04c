import type { Flow, Partition, Transition } from '#proto';

/** The roles that a partition names: its own, and all with which it can exchange frames. */
export function rolesNamedIn(partition: Partition): Set<string> {
  const { role, initiator, fields, tasks, transitions, places, nets, enactment, cancel } =
    partition;
  const publications = [
    ...(enactment?.input ?? []),
    ...tasks.flatMap(({ writes, sets, call }) => [
      ...writes,
      ...sets.map(({ target }) => target),
      ...(call?.each ? [call.each.item] : []),
    ]),
  ];
  const flows = [...transitions.flatMap(flowsOf), ...nets.flatMap(({ start }) => start ?? [])];
  return new Set([
    role,
    initiator,
    ...fields.flatMap(({ writers }) => writers),
    ...publications.flatMap(({ readers }) => readers),
    ...partition.recallers,
    ...(cancel ? [cancel.judge, ...cancel.by] : []),
    ...tasks.flatMap(({ manager, undo, undoes, compensates, call }) => [
      manager,
      ...(undo ? [undo.role, ...undo.askers] : []),
      ...(undoes?.roles ?? []),
      ...(call?.each?.undoers ?? []),
      ...compensates,
    ]),
    ...transitions.map((transition) => transition.role),
    ...flows.flatMap(({ holder }) => holder ?? []),
    ...places.flatMap(({ sources }) => sources.map(({ sender }) => sender)),
    ...nets.flatMap(({ managers, stoppers, roles }) => [...managers, ...stoppers, ...roles]),
  ]);
}

export function flowsOf({ outputs, detours }: Transition): Flow[] {
  return [...outputs, ...detours.flatMap(({ flows }) => flows)];
}
