/** What is used of dagre. Its own declarations do not resolve under Node's rules for modules. */
import * as untyped from '@dagrejs/dagre';
import type { Point, Size } from './geometry.js';

/** Layout fills in the positions, which are those of centres. */
type NodeLabel = Size & Partial<Point>;
type EdgeLabel = NodeLabel & { weight: number; labelpos: 'c'; points?: Point[] };

interface Graph {
  setGraph(spacing: Record<string, number>): void;
  graph(): Size;
  setNode(key: string, label: NodeLabel): void;
  node(key: string): NodeLabel;
  setParent(key: string, parent: string): void;
  setEdge(from: string, to: string, label: EdgeLabel, name: string): void;
  edge(from: string, to: string, name: string): EdgeLabel;
}

interface Dagre {
  Graph: new (options: { compound: boolean; multigraph: boolean }) => Graph;
  layout: (graph: Graph) => void;
}

export const { Graph, layout } = untyped as unknown as Dagre;
