import type { NetSource, TaskSource } from '../../../src/schema/normalize.js';
import type { Random } from '../../../src/simulation/random.js';

export type DraftNet = NetSource & Required<Pick<NetSource, 'places'>>;

/** Where in a schema a block is being built. */
export interface Spot {
  draft: Draft;
  net: DraftNet;
  readable: string[];
  /** The fields that no parallel branch writes. */
  writable: string[];
  /** Whether two tokens can be here at once, so that nothing may be written. */
  isCrowded: boolean;

  /** Whether several runs of this net can be under way at once. */
  isRepeated: boolean;
  /** About how many tasks the block may have. */
  size: number;
}

/** A schema in the making. Names are unique across its nets. */
export class Draft {
  readonly nets: Record<string, DraftNet> = {};
  readonly extraFields: string[] = [];

  #names = 0;

  constructor(
    readonly random: Random,
    readonly roles: string[],
  ) {}

  name(prefix: string): string {
    return `${prefix}${this.#names++}`;
  }

  field(prefix: string): string {
    const field = this.name(prefix);
    this.extraFields.push(field);
    return field;
  }

  some<T>(items: readonly T[], probability: number): T[] {
    return items.filter(() => this.random.chance(probability));
  }

  /** Picks one of the options, each as often as its weight says. */
  weighted<T>(options: [weight: number, option: T][]): T {
    return this.random.pick(options.flatMap(([weight, option]) => Array<T>(weight).fill(option)));
  }
}

export function emptyNet(): DraftNet {
  return { start: '', tasks: {}, places: {} };
}

export function addPlace({ draft, net }: Spot, next: string[]): string {
  const name = draft.name('p');
  net.places[name] = { next };
  return name;
}

export function nodesOf({ net }: Spot): string[] {
  return [...Object.keys(net.tasks), ...Object.keys(net.places)];
}

export function isPlainWork({ work, after, net, each }: TaskSource): boolean {
  return work !== false && !after && !net && !each;
}

export function union(...lists: (string[] | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []))];
}
