import { fieldsNeededToStart, fieldsUsedOnCompletion } from '../schema/dataflow.js';
import { type Layout, type NetLayout, producersOf, type Site } from './layout.js';

/** Where a value comes from: a task, the list of a multiple-instance task, or the case's input. */
export type Writer = Site | 'input';

/**
 * Works out who must be sent what. From each read it walks the flows backwards to every write
 * that the read can see. A role learns no other write, even of a field that it reads.
 */
export class Disclosure {
  readonly #readers = new Map<Writer, Map<string, Set<string>>>();
  readonly #live = new Map<number, Set<string>>();

  constructor(layout: Layout) {
    const { schema, sites, root, initiator } = layout;
    const walks = new Map<string, Walk>();
    const walk = (field: string, role: string): Walk => {
      const key = `${field} ${role}`;
      const known = walks.get(key) ?? new Walk(field, role);
      walks.set(key, known);
      return known;
    };

    for (const field of schema.output) walk(field, initiator).fromEnd(root);
    for (const site of sites) {
      const { task } = site;
      if (task.role === undefined) continue;
      for (const field of fieldsNeededToStart(task)) walk(field, task.role).fromBefore(site);
      for (const field of site.subnet ? fieldsUsedOnCompletion(task) : []) {
        walk(field, task.role).fromResult(site);
      }
    }
    for (const each of walks.values()) this.#collect(each, schema.input);
  }

  readersOf(writer: Writer, field: string): string[] {
    return [...(this.#readers.get(writer)?.get(field) ?? [])].sort();
  }

  /** Every write that someone can read. */
  *publications(): Iterable<{ writer: Writer; field: string; readers: Set<string> }> {
    for (const [writer, fields] of this.#readers) {
      for (const [field, readers] of fields) yield { writer, field, readers };
    }
  }

  /** The fields whose versions a token in this place must carry. */
  liveAt(net: NetLayout, place: number): ReadonlySet<string> {
    return this.#live.get(net.placeOffset + place) ?? new Set();
  }

  #collect(walk: Walk, input: string[]): void {
    const { field, role, places, writers } = walk.finish();
    for (const place of places) {
      this.#live.set(place, (this.#live.get(place) ?? new Set<string>()).add(field));
    }
    for (const writer of writers) {
      if (writer === 'input' && !input.includes(field)) continue;
      const fields = this.#readers.get(writer) ?? new Map<string, Set<string>>();
      this.#readers.set(writer, fields.set(field, (fields.get(field) ?? new Set()).add(role)));
    }
  }
}

/** The search, against the flows, for the writes of one field that one role can see. */
class Walk {
  readonly places = new Set<number>();
  readonly writers = new Set<Writer>();
  readonly #entered = new Set<Site>();
  readonly #left = new Set<Site>();
  readonly #ended = new Set<NetLayout>();
  /** A list rather than the call stack, which a long chain would overflow. */
  readonly #unvisited: Site[] = [];

  constructor(
    readonly field: string,
    readonly role: string,
  ) {}

  finish(): this {
    for (const site of this.#unvisited) {
      const { net, node } = site;
      for (const place of node.inputs) this.#fromPlace(net, place);
      if (node.milestone !== undefined) this.#fromPlace(net, node.milestone);
      for (const rival of rivalsForMutex(site)) this.#fromAfter(rival);
    }
    return this;
  }

  fromBefore(site: Site): void {
    if (visit(this.#entered, site)) this.#unvisited.push(site);
  }

  /** From where the task's work or subnet is done, and its `set` has yet to run. */
  fromResult(site: Site): void {
    const { task, subnet } = site;
    const returned = task.writes.includes(this.field);
    if (returned && subnet) this.fromEnd(subnet);
    // A single run of a subnet that never writes the field leaves it as it was.
    if (returned && (!subnet || task.each)) this.writers.add(site);
    else this.fromBefore(site);
  }

  fromEnd(net: NetLayout): void {
    if (!visit(this.#ended, net)) return;
    // Where tokens can be cancelled or swallowed, a branch can end anywhere.
    const anywhere = net.sites.some(({ task }) => !!task.cancels || typeof task.join === 'number');
    for (const { id, consumers } of net.graph.places) {
      if (anywhere || consumers.length === 0) this.#fromPlace(net, id);
    }
    for (const site of net.sites) if (site.node.outputs.length === 0) this.#fromAfter(site);
  }

  #fromAfter(site: Site): void {
    if (!visit(this.#left, site)) return;
    if (site.task.set.some(({ field }) => field === this.field)) this.writers.add(site);
    else this.fromResult(site);
  }

  #fromPlace(net: NetLayout, place: number): void {
    if (!visit(this.places, net.placeOffset + place)) return;
    for (const producer of producersOf(net, place)) this.#fromAfter(producer);
    if (place !== net.graph.start) return;
    if (net.id === 0) this.writers.add('input');
    for (const caller of net.callers) {
      if (caller.task.each?.as === this.field) this.writers.add(caller);
      else if (caller.task.reads.includes(this.field)) this.fromBefore(caller);
    }
  }
}

function visit<T>(seen: Set<T>, item: T): boolean {
  return seen.size < seen.add(item).size;
}

function rivalsForMutex({ net, task }: Site): Site[] {
  return task.mutex === undefined ? [] : net.sites.filter((site) => site.task.mutex === task.mutex);
}
