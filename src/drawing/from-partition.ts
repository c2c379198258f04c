import type { Flow, Net, Partition, Place, Task, Transition } from '#proto';
import { groupBy } from '../partition/grouping.js';
import { flowsOf, rolesNamedIn } from '../partition/neighbours.js';
import { branchLabels, dueLabels, type TaskFacts, taskNode } from './captions.js';
import type { Drawing, Region, Sheet } from './model.js';
import { SheetBuilder, START } from './sheet-builder.js';

/** One role's view. It is made from the partition alone, so it cannot show more than that holds. */
export function drawPartition(partition: Partition, schemaName: string): Drawing {
  const { role, initiator, tasks, nets } = partition;
  const wrappers = new Set(tasks.filter(({ instance }) => instance).map(({ net }) => net));
  const sheets = nets
    .filter(({ id }) => !wrappers.has(id))
    .map((net) => new NetView(partition, net, wrappers).draw())
    .filter(({ nodes }) => nodes.length > 0);
  const roles = [...new Set([initiator, ...[...rolesNamedIn(partition)].sort()])];
  return { title: `${schemaName}, as ${role} sees it`, roles, sheets };
}

/** A partition knows subnets and mutexes only by number, and places only if a flow names them. */
class NetView {
  readonly #sheet = new SheetBuilder();
  readonly #tasks: Map<number, Task>;
  readonly #transitions: Map<number, Transition>;
  readonly #regions = new Map<number, Region>();
  /** The node at which tokens for each place arrive. */
  readonly #entrances = new Map<number, string>();

  constructor(
    private readonly partition: Partition,
    private readonly net: Net,
    /** The nets that only wrap the work of a plain multiple-instance task. */
    private readonly wrappers: Set<number>,
  ) {
    this.#tasks = this.#inNet(partition.tasks);
    this.#transitions = this.#inNet(partition.transitions);
  }

  draw(): Sheet {
    const { id, start } = this.net;
    this.#addManagedTasks();
    this.#addTasksManagedElsewhere();
    this.#addPlaces();
    if (start) this.#sheet.connect('flow', START, this.#targetOf(start));
    for (const transition of this.#transitions.values()) {
      this.#connect(transition);
      this.#connectDetours(transition);
    }
    for (const task of this.#tasks.values()) this.#connectUndo(task);
    return this.#sheet.build(id === 0 ? undefined : `subnet #${id}`);
  }

  #inNet<Item extends { id: number; net: number }>(items: Item[]): Map<number, Item> {
    return new Map(items.filter(({ net }) => net === this.net.id).map((item) => [item.id, item]));
  }

  #addManagedTasks(): void {
    const manager = this.partition.role;
    for (const [id, members] of groupBy(this.#transitions.values(), ({ region }) => region)) {
      const isShared = members.length > 1 || members.some(({ role }) => role !== manager);
      if (isShared) this.#regions.set(id, { id: String(id), manager });
      for (const transition of members) {
        const task = this.#tasks.get(transition.id);
        const facts = { ...managersFacts(transition), ...(task && this.#doersFacts(task)) };
        this.#sheet.add(taskNode(facts), this.#regions.get(id));
      }
    }
  }

  /** Their manager alone knows what leads to them and where their branches go. */
  #addTasksManagedElsewhere(): void {
    for (const task of this.#tasks.values()) {
      if (this.#transitions.has(task.id) || task.compensates.length > 0) continue;
      const node = taskNode(this.#doersFacts(task));
      const notes = [...(node.notes ?? []), ...branchLabels(task.split, guardsOf(task)).flat()];
      this.#sheet.add({ ...node, notes }, { id: `around ${task.name}`, manager: task.manager });
    }
  }

  #doersFacts(task: Task): TaskFacts {
    const { name, role, work, afterMs, ends, split, branches, call, final } = task;
    const isWrapped = call !== null && this.wrappers.has(call.net);
    const each = call?.each;
    const item = each && this.partition.fields.find(({ id }) => id === each.item.field);
    return {
      name,
      role,
      work: work || isWrapped,
      afterMs,
      ends,
      split: { kind: split, outputs: branches.length },
      final,
      subnet: call !== null && !isWrapped && `#${call.net}`,
      each: each && { ...each, in: each.list, as: item?.name ?? 'item' },
    };
  }

  #addPlaces(): void {
    const transitions = [...this.#transitions.values()];
    const flows = [...transitions.flatMap(flowsOf), this.net.start ?? []].flat();
    const names = new Map(flows.map(({ place, target }) => [place, target]));
    const watched = new Set(transitions.map(({ milestone }) => milestone));
    for (const place of this.#inNet(this.partition.places).values()) {
      const entrance = this.#addPlace(place, names.get(place.id), watched.has(place.id));
      this.#entrances.set(place.id, entrance);
      for (const { task, name, sender } of place.sources) {
        const source = task === 0 ? START : this.#addNeighbour(name, sender);
        this.#sheet.connect('flow', source, entrance);
      }
    }
  }

  /** A place that is only the flow from one task to another gets no node. */
  #addPlace(place: Place, name: string | undefined, isWatched: boolean): string {
    const consumers = place.consumers.flatMap((id) => this.#transitions.get(id)?.name ?? []);
    const [first] = consumers;
    const hasOneSource = new Set(place.sources.map(({ task }) => task)).size === 1;
    const isFlow =
      hasOneSource && consumers.length === 1 && !isWatched && (name ?? first) === first;
    if (isFlow && first !== undefined) return first;

    const id = name ?? `#${place.id}`;
    this.#sheet.add({ id, shape: 'place', name: name ?? '' }, this.#regions.get(place.region));
    for (const consumer of consumers) this.#sheet.connect('flow', id, consumer);
    return id;
  }

  #connect({ id, name, role, split, outputs, milestone, withdraws, clears }: Transition): void {
    const own = this.#tasks.get(id);
    const guards = own
      ? guardsOf(own)
      : outputs.map(({ guarded }) => (guarded ? `guard of ${role}` : ''));
    const labels = branchLabels(split, guards);
    outputs.forEach((flow, index) =>
      this.#sheet.connect('flow', name, this.#targetOf(flow), labels[index]),
    );

    const watched = milestone === null ? undefined : this.#entrances.get(milestone);
    if (watched !== undefined) this.#sheet.connect('milestone', watched, name);
    const cancelled = [
      ...withdraws.flatMap((task) => this.#transitions.get(task)?.name ?? []),
      ...clears.flatMap((place) => this.#entrances.get(place) ?? []),
    ];
    for (const target of cancelled) this.#sheet.connect('cancel', name, target);
  }

  /** A manager is not told the codes of a partner's errors. */
  #connectDetours({ id, name, detours, deadline }: Transition): void {
    detours.forEach(({ flows }, index) => {
      const due = index === detours.length - 1 ? deadline : null;
      const kind = due ? (due.keep ? 'reminder' : 'deadline') : 'error';
      const code = this.#tasks.get(id)?.errors[index]?.code ?? 'error';
      const labels = due ? dueLabels({ ...due.due, everyMs: due.everyMs }) : [code];
      for (const flow of flows) this.#sheet.connect(kind, name, this.#targetOf(flow), labels);
    });
  }

  #connectUndo({ name, role, compensates, call, undo }: Task): void {
    const { tasks } = this.partition;
    if (compensates.length > 0) this.#sheet.add({ id: name, shape: 'undo', name, role });
    const instance = tasks.find((task) => task.instance && task.net === call?.net);
    const undoer = tasks.find(({ id }) => id === (instance?.undo ?? undo)?.task);
    if (!undoer) return;
    this.#sheet.add({ id: undoer.name, shape: 'undo', name: undoer.name, role: undoer.role });
    this.#sheet.connect('undo', name, undoer.name);
  }

  #targetOf({ place, target, holder }: Flow): string {
    if (holder === null) return this.#sheet.add({ id: target, shape: 'place', name: target });
    return this.#entrances.get(place) ?? this.#addNeighbour(target, holder);
  }

  /** The role is the one that exchanges the token, which need not be the one that does the task. */
  #addNeighbour(name: string, role: string): string {
    return this.#sheet.add({ id: name, shape: 'reference', name, role });
  }
}

function managersFacts(transition: Transition): TaskFacts {
  const { name, role, join, quorum, inputs, split, outputs, mutex, ends, composite } = transition;
  return {
    name,
    role,
    // A manager is not told whether a partner's task is work, a timer or a routing step.
    work: true,
    join: { kind: quorum ?? (join === 'matched' ? 'or' : join), inputs: inputs.length },
    split: { kind: split, outputs: outputs.length },
    mutex: mutex === null ? null : `#${mutex}`,
    ends,
    fails: transition.fails,
    subnet: composite,
  };
}

function guardsOf({ branches }: Task): (string | undefined)[] {
  return branches.map(({ guard }) => guard ?? undefined);
}
