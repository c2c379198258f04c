import { at } from '../../schema/graph.js';
import type { Task } from '../../schema/model.js';
import type { NetLayout } from '../layout.js';

/**
 * Partitions know things by number, so that a role can pass on what it must not be able to name.
 * A publisher keeps the list, and so a thing has one number in all versions of a schema.
 */
export class Numbering {
  readonly #numbers: Map<string, number>;

  constructor(known: readonly string[]) {
    this.#numbers = new Map(known.map((name, index) => [name, index + 1]));
  }

  get names(): string[] {
    return [...this.#numbers.keys()];
  }

  field(name: string): number {
    return this.#of('field', name);
  }

  fields(names: Iterable<string>): number[] {
    return Array.from(names, (name) => this.field(name));
  }

  mutex(name: string): number {
    return this.#of('mutex', name);
  }

  /** The root is 0. */
  net({ graph }: NetLayout): number {
    return graph.net.name === undefined ? 0 : this.#of('net', graph.net.name);
  }

  task({ net, task }: { net: NetLayout; task: Task }): number {
    return this.#of('task', this.net(net), task.name);
  }

  place(net: NetLayout, position: number): number {
    const { name, producers, consumers } = at(net.graph.places, position);
    const ends = [producers, consumers].map(([task]) =>
      task === undefined ? '' : at(net.sites, task).task.name,
    );
    return this.#of('place', this.net(net), ...(name === undefined ? ends : [name]));
  }

  #of(...parts: (string | number)[]): number {
    const name = parts.join(':');
    const number = this.#numbers.get(name) ?? this.#numbers.size + 1;
    this.#numbers.set(name, number);
    return number;
  }
}
