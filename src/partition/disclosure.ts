import {
  fieldsNeededToStart,
  fieldsOf,
  fieldsUsedOnCompletion,
  historyUsedBy,
} from '../schema/dataflow.js';
import type { Layout, NetLayout, Site } from './layout.js';
import type { Placement } from './placement.js';
import { Walk, type Writer } from './walk.js';

/**
 * Works out who must be sent what. From each read it walks the flows backwards to every write
 * that the read can see. A role learns no other write, even of a field that it reads.
 */
export class Disclosure {
  readonly #readers = new Map<Writer, Map<string, Set<string>>>();
  readonly #live = new Map<number, Set<string>>();
  readonly #walks = new Map<string, Walk>();

  constructor({ schema, sites, root, initiator }: Layout, placement: Placement) {
    for (const field of schema.output) this.#walk(field, initiator).fromEnd(root);
    for (const site of sites) {
      this.#addReads(site, placement.roleOf(site));
      const manager = placement.managerOf(site);
      for (const field of fieldsOf(site.task.deadline?.at))
        this.#walk(field, manager).fromBefore(site);
    }
    for (const walk of this.#walks.values()) this.#collect(walk, schema.input);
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

  #addReads(site: Site, role: string): void {
    const { task, subnet, undo } = site;
    for (const field of fieldsNeededToStart(task)) this.#walk(field, role).fromBefore(site);
    for (const field of subnet ? fieldsUsedOnCompletion(task) : [])
      this.#walk(field, role).fromResult(site);

    for (const field of historyUsedBy(task).earlier) {
      const latest = new Walk(field, role);
      latest.fromAfter(site);
      const walk = this.#walk(field, role);
      walk.fromResult(site);
      for (const writer of latest.finish().writers) if (writer !== 'input') walk.fromBefore(writer);
    }
    // Work that is withdrawn is undone too, and may have written nothing.
    for (const field of undo?.task.reads ?? []) {
      const walk = this.#walk(field, undo?.task.role ?? role);
      walk.fromAfter(site);
      walk.fromResult(site);
      walk.fromBefore(site);
    }
  }

  #walk(field: string, role: string): Walk {
    const key = `${field} ${role}`;
    const walk = this.#walks.get(key) ?? new Walk(field, role);
    this.#walks.set(key, walk);
    return walk;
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
