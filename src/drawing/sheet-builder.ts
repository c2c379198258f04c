import type { Edge, EdgeKind, Node, Region, Sheet } from './model.js';
import { EDGE_STYLES } from './styles.js';

/** No task or place can have this name. */
export const START = '#start';

/** Gathers the parts of a sheet, which may be mentioned more than once. */
export class SheetBuilder {
  readonly #nodes = new Map<string, Node>([[START, { id: START, shape: 'start', name: 'start' }]]);
  readonly #edges = new Map<string, Edge>();
  readonly #regions = new Map<string, Region>();

  /** The first node with an id stands. Returns that id. */
  add(node: Node, region?: Region): string {
    if (this.#nodes.has(node.id)) return node.id;
    this.#nodes.set(node.id, { ...node, region: region?.id });
    if (region) this.#regions.set(region.id, region);
    return node.id;
  }

  /** Edges of one kind between the same two nodes become one, with all their labels. */
  connect(kind: EdgeKind, from: string, to: string, labels: string[] = []): void {
    const key = JSON.stringify([kind, from, to]);
    const { label } = EDGE_STYLES[kind];
    const edge = this.#edges.get(key) ?? { kind, from, to, labels: label ? [label] : [] };
    edge.labels.push(...labels);
    this.#edges.set(key, edge);
  }

  build(title: string | undefined): Sheet {
    const edges = [...this.#edges.values()];
    const showsStart = edges.some(({ from }) => from === START);
    const nodes = [...this.#nodes.values()].filter(({ id }) => id !== START || showsStart);
    return { title, nodes, edges, regions: [...this.#regions.values()] };
  }
}
