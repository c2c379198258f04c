import { type NetLayout, producersOf, type Site } from './layout.js';

/** Where a value comes from: a task, the list of a multiple-instance task, or the case's input. */
export type Writer = Site | 'input';

/** The search, against the flows, for the writes of one field that one role can see. */
export class Walk {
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
      for (const rival of rivalsForMutex(site)) {
        this.fromAfter(rival);
        if (rival.node.detours.length > 0) this.fromBefore(rival);
      }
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
    for (const site of net.sites) {
      const { outputs, detours } = site.node;
      if (outputs.length === 0) this.fromAfter(site);
      if (detours.some(({ places }) => places.length === 0)) this.fromBefore(site);
    }
  }

  fromAfter(site: Site): void {
    if (!visit(this.#left, site)) return;
    if (site.task.set.some(({ field }) => field === this.field)) this.writers.add(site);
    else this.fromResult(site);
  }

  #fromPlace(net: NetLayout, place: number): void {
    if (!visit(this.places, net.placeOffset + place)) return;
    for (const producer of producersOf(net, place)) {
      const { outputs, detours } = producer.node;
      if (outputs.some((output) => output.place === place)) this.fromAfter(producer);
      // On a detour, the task has written nothing.
      if (detours.some(({ places }) => places.includes(place))) this.fromBefore(producer);
    }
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
