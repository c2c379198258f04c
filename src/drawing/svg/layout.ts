/** Finds a spot for everything on a sheet, from top to bottom. */
import { groupBy } from '../../partition/grouping.js';
import { at } from '../../schema/graph.js';
import type { Edge, Sheet } from '../model.js';
import type { Colours } from '../styles.js';
import { Graph, layout } from './dagre.js';
import { captionFigure, frameFigure, labelFigure, nodeFigure } from './figures.js';
import type { Figure, Point, Size } from './geometry.js';
import { levelsOf, withShortEdges } from './levels.js';
import { attach, type Course, LOOP_REACH, loopPath, pathOf } from './routes.js';

export type Placed = Figure & Point;

export interface Route {
  edge: Edge;
  /** As in the `d` of an SVG path. */
  path: string;
  label: Placed;
}

export interface Arrangement extends Size {
  frames: Placed[];
  routes: Route[];
  /** Nodes, and the captions of frames. */
  figures: Placed[];
}

const SPACING = { nodesep: 32, edgesep: 18, ranksep: 40, marginx: 10, marginy: 10 };

export function arrange(sheet: Sheet, coloursOf: (role?: string) => Colours): Arrangement {
  return new Arranger(withShortEdges(sheet), coloursOf).arrange();
}

class Arranger {
  readonly #graph = new Graph({ compound: true, multigraph: true });
  /** By key in the graph. */
  readonly #figures = new Map<string, Figure>();
  readonly #levelOf: (node: string) => number;
  /** Dagre misplaces an edge from a node to itself, so those are drawn beside their node. */
  readonly #loops: Map<string, Edge[]>;
  readonly #links: Edge[];

  constructor(
    private readonly sheet: Sheet,
    private readonly coloursOf: (role?: string) => Colours,
  ) {
    this.#levelOf = levelsOf(sheet);
    this.#loops = groupBy(
      sheet.edges.filter(({ from, to }) => from === to),
      ({ from }) => from,
    );
    // Dagre puts the last branch leftmost.
    this.#links = sheet.edges.filter(({ from, to }) => from !== to).reverse();
  }

  arrange(): Arrangement {
    this.#graph.setGraph({ ...SPACING });
    this.#addNodes();
    this.#addRegions();
    this.#links.forEach((edge, index) => this.#addLink(edge, String(index)));
    layout(this.#graph);

    const placed = new Map(
      [...this.#figures].map(([key, figure]) => [key, centred(figure, this.#graph.node(key))]),
    );
    const nodeAt = (id: string): Placed => placed.get(nodeKey(id)) as Placed;
    const figures = [...placed.values()];
    const routes = [...this.#routeLinks(nodeAt, figures), ...this.#routeLoops(nodeAt)];
    const frames = this.sheet.regions.map(({ id, manager }) => {
      const spot = this.#graph.node(regionKey(id));
      return centred(frameFigure(spot, this.coloursOf(manager)), spot);
    });
    const { width, height } = this.#graph.graph();
    return { width, height, frames, routes, figures };
  }

  #addNodes(): void {
    for (const node of this.sheet.nodes) {
      const loopWidths = this.#loops
        .get(node.id)
        ?.map((edge) => LOOP_REACH + labelFigure(edge).width);
      const figure = nodeFigure(node, this.coloursOf(node.role));
      this.#addFigure(nodeKey(node.id), figure, node.region, Math.max(0, ...(loopWidths ?? [])));
    }
  }

  /** Dagre leaves no room for the caption of a frame, unless it is one of the nodes inside. */
  #addRegions(): void {
    for (const region of this.sheet.regions) {
      const caption = captionFigure(region, this.coloursOf(region.manager));
      this.#graph.setNode(regionKey(region.id), { width: 0, height: 0 });
      this.#addFigure(`caption ${region.id}`, caption, region.id);
    }
  }

  #addFigure(key: string, figure: Figure, region: string | undefined, margin = 0): void {
    this.#figures.set(key, figure);
    this.#graph.setNode(key, { width: figure.width + 2 * margin, height: figure.height });
    if (region !== undefined) this.#graph.setParent(key, regionKey(region));
  }

  #addLink(edge: Edge, name: string): void {
    const [upper, lower] = this.#downwards(edge);
    const { width, height } = labelFigure(edge);
    const weight = edge.kind === 'flow' && upper === edge.from ? 4 : 1;
    this.#graph.setEdge(
      nodeKey(upper),
      nodeKey(lower),
      { width, height, weight, labelpos: 'c' },
      name,
    );
  }

  /** Every edge is laid out pointing down, so that only flows decide what comes first. */
  #downwards({ from, to }: Edge): [string, string] {
    const drop = this.#levelOf(to) - this.#levelOf(from);
    return drop > 0 || (drop === 0 && from < to) ? [from, to] : [to, from];
  }

  #routeLinks(nodeAt: (id: string) => Placed, boxes: Placed[]): Route[] {
    const laidOut = this.#links.map((edge, index) => {
      const [upper, lower] = this.#downwards(edge);
      const spot = this.#graph.edge(nodeKey(upper), nodeKey(lower), String(index));
      const bends = spot.points?.slice(1, -1) ?? [];
      const course: Course = {
        upper: nodeAt(upper),
        lower: nodeAt(lower),
        bends,
        climbs: upper !== edge.from,
      };
      return { edge, course, label: centred(labelFigure(edge), spot) };
    });
    const labels = laidOut.map(({ label }) => label).filter(({ width }) => width > 0);
    const courses = laidOut.map(({ course }) => course);
    const points = attach(courses, [...boxes, ...labels]);
    return laidOut.map(({ edge, label }, index) => ({
      edge,
      label,
      path: pathOf(at(points, index)),
    }));
  }

  #routeLoops(nodeAt: (id: string) => Placed): Route[] {
    return [...this.#loops].flatMap(([id, edges]) =>
      edges.map((edge, index) => {
        const [node, label] = [nodeAt(id), labelFigure(edge)];
        const side = index % 2 === 0 ? 1 : -1;
        const x = node.x + side * (node.width / 2 + LOOP_REACH + label.width / 2);
        return { edge, path: loopPath(node, side), label: { ...label, x, y: node.y } };
      }),
    );
  }
}

function centred(figure: Figure, { x = 0, y = 0 }: Partial<Point>): Placed {
  return { ...figure, x, y };
}

/** Prefixed, since dagre keeps keys in plain objects, and a task may be named "constructor". */
function nodeKey(id: string): string {
  return `node ${id}`;
}

function regionKey(id: string): string {
  return `region ${id}`;
}
