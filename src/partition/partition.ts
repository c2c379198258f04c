import type * as wire from '#proto';
import {
  allFields,
  fieldsNeededToStart,
  fieldsUsedOnCompletion,
  writtenFields,
} from '../schema/dataflow.js';
import { at } from '../schema/graph.js';
import { Disclosure, type Writer } from './disclosure.js';
import { type Layout, type NetLayout, producersOf, type Site, sitesAt, usersOf } from './layout.js';
import type { Placement } from './placement.js';

/** Cuts a schema into what each role must know, and nothing more. */
export function partition(layout: Layout, placement: Placement): wire.Partition[] {
  const cutter = new Cutter(layout, placement);
  return layout.schema.roles.map((role) => cutter.partitionFor(role));
}

class Cutter {
  readonly #disclosure: Disclosure;
  readonly #fieldIds: Map<string, number>;
  readonly #mutexes: (string | undefined)[];
  readonly #countingSplits: Set<Site>;

  constructor(
    private readonly layout: Layout,
    private readonly placement: Placement,
  ) {
    this.#disclosure = new Disclosure(layout);
    this.#fieldIds = new Map(allFields(layout.schema).map((field, id) => [field, id]));
    this.#mutexes = [...new Set(layout.sites.map(({ task }) => task.mutex))];
    this.#countingSplits = new Set(placement.matched.values());
  }

  partitionFor(role: string): wire.Partition {
    const { schema, initiator, sites, nets } = this.layout;
    const own = sites.filter((site) => this.placement.roleOf(site) === role);
    const managed = sites.filter((site) => this.placement.managerOf(site) === role);
    const input = schema.input.map((field) => this.#publication('input', field));
    return {
      role,
      initiator,
      fields: this.#fields(role, own),
      tasks: own.map((site) => this.#task(site)),
      transitions: managed.map((site) => this.#transition(site)),
      places: nets.flatMap((net) => this.#places(net, role)),
      nets: nets.flatMap((net) => this.#net(net, role)),
      enactment: role === initiator ? { input, output: this.#ids(schema.output) } : null,
    };
  }

  #fields(role: string, own: Site[]): wire.Field[] {
    const { schema, initiator, nets } = this.layout;
    const names = [
      ...(role === initiator ? [...schema.input, ...schema.output] : []),
      ...own.flatMap(fieldsSeenBy),
    ];
    const writers = new Map(names.map((name) => [name, new Set<string>()]));
    for (const { writer, field, readers } of this.#disclosure.publications()) {
      if (!readers.has(role)) continue;
      writers.get(field)?.add(writer === 'input' ? initiator : this.placement.roleOf(writer));
    }
    return [...writers].map(([name, roles]) => ({
      id: this.#id(name),
      name,
      type: JSON.stringify(schema.data.get(name) ?? true),
      depth: Math.max(...nets.map((net) => net.depthOf(name))),
      writers: [...roles].sort(),
    }));
  }

  #task(site: Site): wire.Task {
    const { id, task, node, net, subnet } = site;
    const { each } = task;
    const publish = (field: string): wire.Publication => this.#publication(site, field);
    return {
      id,
      name: task.name,
      net: net.id,
      role: this.placement.roleOf(site),
      manager: this.placement.managerOf(site),
      contested: this.placement.contested.has(site),
      replayable: this.#isReplayable(site),
      work: task.work,
      afterMs: task.afterMs ?? null,
      reads: task.work ? this.#ids(task.reads) : [],
      needs: this.#ids(fieldsNeededToStart(task)),
      consults: this.#ids(fieldsUsedOnCompletion(task)),
      writes: task.writes.map(publish),
      sets: task.set.map(({ field, expression }) => ({ target: publish(field), expression })),
      split: task.split,
      guards: task.next.map(({ when }) => when ?? ''),
      ends: node.ends ?? null,
      instance: net.implicit,
      call: !subnet
        ? null
        : {
            net: subnet.id,
            passes: this.#ids(task.reads),
            each: !each
              ? null
              : {
                  list: each.in,
                  item: publish(each.as),
                  threshold: each.threshold ?? null,
                  wait: each.wait,
                  open: each.open,
                  sequential: each.sequential,
                },
          },
    };
  }

  /** Where tokens from several senders meet in one place, their order decides the pairing. */
  #isReplayable(site: Site): boolean {
    const { net, node } = site;
    const fromOneSender = (place: number): boolean => producersOf(net, place).length <= 1;
    const takesAll = node.join === 'and' || this.placement.matched.has(site);
    return (
      this.placement.regionOf(site).reasons.length === 0 &&
      (node.join === 'xor' || (takesAll && node.inputs.every(fromOneSender)))
    );
  }

  #transition(site: Site): wire.Transition {
    const { id, task, node, net } = site;
    const place = (position: number): number => net.placeOffset + position;
    const join = this.placement.matched.has(site) ? 'matched' : node.join;
    const carried = new Set([
      ...writtenFields(task),
      ...[node.inputs, node.milestone ?? []]
        .flat()
        .flatMap((input) => [...this.#disclosure.liveAt(net, input)]),
    ]);
    return {
      id,
      name: task.name,
      net: net.id,
      region: this.placement.regionOf(site).id,
      role: this.placement.roleOf(site),
      contested: this.placement.contested.has(site),
      composite: site.subnet !== undefined,
      join: typeof join === 'number' ? 'quorum' : join,
      quorum: typeof join === 'number' ? join : null,
      inputs: node.inputs.map(place),
      split: node.split,
      outputs: node.outputs.map((output, index) => ({
        ...this.#flow(net, output.place, at(task.next, index).to, carried),
        guarded: output.guarded,
      })),
      counts: this.#countingSplits.has(site),
      milestone: node.milestone === undefined ? null : place(node.milestone),
      mutex: task.mutex === undefined ? null : this.#mutexes.indexOf(task.mutex),
      clears: node.clears.map(place),
      withdraws: sitesAt(net, node.withdraws).map((other) => other.id),
      forgives: node.forgives.map((debt) => ({
        task: at(net.sites, debt.task).id,
        place: place(debt.place),
      })),
      ends: node.ends ?? null,
      writes: this.#ids(writtenFields(task)),
    };
  }

  #flow(net: NetLayout, place: number, target: string, carried: Iterable<string>): wire.Flow {
    const [user] = usersOf(net, place);
    const live = this.#disclosure.liveAt(net, place);
    return {
      place: net.placeOffset + place,
      target,
      guarded: false,
      holder: user ? this.placement.managerOf(user) : null,
      drops: this.#ids([...carried].filter((field) => !live.has(field))),
    };
  }

  #places(net: NetLayout, role: string): wire.Place[] {
    return net.graph.places.flatMap(({ id, consumers }) => {
      const [user] = usersOf(net, id);
      if (!user || this.placement.managerOf(user) !== role) return [];
      const starters = id === net.graph.start ? this.#managersOf(net) : [];
      return {
        id: net.placeOffset + id,
        net: net.id,
        region: this.placement.regionOf(user).id,
        consumers: sitesAt(net, consumers).map((site) => site.id),
        sources: [
          ...starters.map((sender) => ({ task: 0, name: 'start', sender })),
          ...producersOf(net, id).map((site) => ({
            task: site.id,
            name: site.task.name,
            sender: this.placement.managerOf(site),
          })),
        ],
      };
    });
  }

  #net(net: NetLayout, role: string): wire.Net[] {
    const roles = this.#rolesUnder(net);
    if (!roles.includes(role)) return [];
    const managers = this.#managersOf(net);
    const enders = net.sites.filter(({ node }) => node.ends === 'net');
    const cancellers =
      net.id === 0 ? this.layout.sites.filter(({ node }) => node.ends === 'case') : [];
    const deciders = [...enders, ...cancellers].map((site) => this.placement.managerOf(site));
    const stoppers = [...new Set([...managers, ...deciders])];
    const { start, net: source } = net.graph;
    return [
      {
        id: net.id,
        managers,
        stoppers,
        roles: stoppers.includes(role) ? roles : [],
        start: managers.includes(role) ? this.#flow(net, start, source.start, []) : null,
        endsEarly: enders.length > 0,
      },
    ];
  }

  #managersOf(net: NetLayout): string[] {
    if (net.id === 0) return [this.layout.initiator];
    return [...new Set(net.callers.map((site) => this.placement.roleOf(site)))];
  }

  #rolesUnder(top: NetLayout): string[] {
    if (top.id === 0) return this.layout.schema.roles;
    const roles = new Set(this.#managersOf(top));
    const nets = new Set([top]);
    for (const net of nets) {
      for (const site of net.sites) {
        roles.add(this.placement.roleOf(site)).add(this.placement.managerOf(site));
        if (site.subnet) nets.add(site.subnet);
      }
    }
    return [...roles];
  }

  #publication(writer: Writer, field: string): wire.Publication {
    const depth = writer === 'input' ? 0 : writer.net.depthOf(field);
    return { field: this.#id(field), depth, readers: this.#disclosure.readersOf(writer, field) };
  }

  #id(field: string): number {
    return this.#fieldIds.get(field) as number;
  }

  #ids(fields: string[]): number[] {
    return fields.map((field) => this.#id(field));
  }
}

/** A subnet's manager passes fields in and out by number, and sees only what it computes with. */
function fieldsSeenBy({ task, subnet }: Site): string[] {
  return [
    ...fieldsNeededToStart(task),
    ...fieldsUsedOnCompletion(task),
    ...task.set.map(({ field }) => field),
    ...(subnet ? [] : task.writes),
    ...(task.each ? [task.each.as] : []),
  ];
}
