/** Prepares a sheet for layout: which way is down, and which edges are too long to follow. */
import { flowOrder, Multimap } from '../../schema/analysis/digraph.js';
import type { Edge, Node, Sheet } from '../model.js';
import { EDGE_STYLES } from '../styles.js';

/** The layout's time grows with the length of edges, and its stack with the height of a sheet. */
const LONGEST_EDGE = 16;
const LEVELS_PER_COLUMN = 80;
const NAMES_PER_REFERENCE = 3;

/** For each node, the most flows that lead to it without going round a loop. */
export function levelsOf({ nodes, edges }: Sheet): (node: string) => number {
  const successors = new Multimap<string, string>();
  for (const { kind, from, to } of edges) if (EDGE_STYLES[kind].leadsOn) successors.add(from, to);
  // The search takes its last root first. Beginning where flows begin finds the true loops.
  const targets = new Set(edges.map(({ to }) => to));
  const roots = nodes
    .map(({ id }) => id)
    .sort((a, b) => Number(targets.has(b)) - Number(targets.has(a)));

  const levels = new Map<string, number>();
  const levelOf = (node: string): number => levels.get(node) ?? 0;
  const passed = new Set<string>();
  for (const node of flowOrder(roots, successors.get)) {
    passed.add(node);
    for (const next of successors.get(node)) {
      if (!passed.has(next)) levels.set(next, Math.max(levelOf(next), levelOf(node) + 1));
    }
  }
  return levelOf;
}

/** Breaks very long edges, and those between columns, into two stubs that name their far ends. */
export function withShortEdges(sheet: Sheet): Sheet {
  const levelOf = levelsOf(sheet);
  const columnOf = (node: string): number => Math.floor(levelOf(node) / LEVELS_PER_COLUMN);
  const names = new Map(sheet.nodes.map(({ id, name }) => [id, name || 'a place']));
  const nodes = [...sheet.nodes];
  const edges: Edge[] = [];
  const addStub = (name: string): string => {
    const stub: Node = { id: `#stub${nodes.length}`, shape: 'reference', name };
    nodes.push(stub);
    return stub.id;
  };

  const arrivals = new Map<string, { edge: Edge; sources: string[] }>();
  for (const edge of sheet.edges) {
    const { kind, from, to } = edge;
    if (Math.abs(levelOf(to) - levelOf(from)) <= LONGEST_EDGE && columnOf(from) === columnOf(to)) {
      edges.push(edge);
      continue;
    }
    edges.push({ ...edge, to: addStub(`to ${String(names.get(to))}`) });
    const arrival = arrivals.get(`${kind} ${to}`) ?? { edge, sources: [] };
    arrival.sources.push(String(names.get(from)));
    arrivals.set(`${kind} ${to}`, arrival);
  }
  for (const { edge, sources } of arrivals.values()) {
    const others = sources.splice(NAMES_PER_REFERENCE).length;
    const name = `from ${sources.join(', ')}${others > 0 ? ` and ${others} more` : ''}`;
    edges.push({ ...edge, from: addStub(name), labels: [] });
  }
  return { ...sheet, nodes, edges };
}
