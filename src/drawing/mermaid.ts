import { groupBy } from '../partition/grouping.js';
import { printable, REGION_CAPTION } from './captions.js';
import type { Drawing, Edge, Node, Shape, Sheet } from './model.js';
import { coloursOf, EDGE_STYLES, type EdgeStyle, INK } from './styles.js';

const BRACKETS: Record<Shape, [string, string]> = {
  work: ['[', ']'],
  step: ['(', ')'],
  timer: ['{{', '}}'],
  subnet: ['[[', ']]'],
  undo: ['[/', '/]'],
  place: ['([', '])'],
  start: ['((', '))'],
  reference: ['>', ']'],
};
const HEADS: Record<EdgeStyle['head'], string> = { arrow: '>', dot: 'o', cross: 'x' };

/**
 * All that could mean something to Mermaid, Markdown or HTML. Punctuation inside a word is safe,
 * but a line that holds "direction TB" is taken for a statement even between quotes.
 */
const SPECIAL =
  /[^\p{L}\p{M}\p{N} ,()=._-]|(?<![\p{L}\p{N}])[._-]|[._-](?![\p{L}\p{N}])|(?<=direction) /gu;

/** A flowchart. Its ids are made here, so that no name of an author's is ever syntax. */
export function renderMermaid(drawing: Drawing): string {
  const { title, roles, sheets } = drawing;
  const classes = roles.map((role, index) => {
    const { fill, stroke } = coloursOf(drawing, role);
    return `classDef role${index} fill:${fill},stroke:${stroke},color:${INK}`;
  });
  const body = [
    ...sheets.flatMap((sheet, index) => sheetLines(sheet, `net${index}`, roles)),
    ...linkStyles(sheets.flatMap(({ edges }) => edges)),
    ...classes,
  ];
  const heading = ['---', `title: ${JSON.stringify(printable(title))}`, '---', 'flowchart TB'];
  return [...heading, ...indented(body)].join('\n');
}

function sheetLines(
  { title, nodes, edges, regions }: Sheet,
  prefix: string,
  roles: string[],
): string[] {
  const ids = new Map(nodes.map(({ id }, index) => [id, `${prefix}_${index}`]));
  const idOf = (node: string): string => String(ids.get(node));
  const members = groupBy(nodes, ({ region }) => region);
  const nodesIn = (region?: string): string[] =>
    (members.get(region) ?? []).map((node) => idOf(node.id) + nodeText(node, roles));
  const lines = [
    ...nodesIn(undefined),
    ...regions.flatMap((region, index) => {
      const id = `${prefix}_region${index}`;
      const frame = subgraph(id, `${REGION_CAPTION} ${region.manager}`, nodesIn(region.id));
      return [...frame, `style ${id} fill:none,stroke-dasharray:5 4`];
    }),
    ...edges.map((edge) => `${idOf(edge.from)} ${linkText(edge)} ${idOf(edge.to)}`),
  ];
  return title === undefined ? lines : subgraph(prefix, title, ['direction TB', ...lines]);
}

function nodeText({ shape, name, role, join, split, notes = [] }: Node, roles: string[]): string {
  const [open, close] = BRACKETS[shape];
  const lines = [join, name, role && `(${role})`, ...notes, split].filter(
    (line) => line !== undefined,
  );
  return open + quote(lines) + close + (role === undefined ? '' : `:::role${roles.indexOf(role)}`);
}

function linkText({ kind, labels }: Edge): string {
  const { dashes, head } = EDGE_STYLES[kind];
  return (dashes ? '-.-' : '--') + HEADS[head] + (labels.length > 0 ? `|${quote(labels)}|` : '');
}

/** Mermaid knows links by their position. Plain flows keep the colour of the page's theme. */
function linkStyles(edges: Edge[]): string[] {
  return [...groupBy(edges.entries(), ([, { kind }]) => kind)]
    .filter(([kind]) => kind !== 'flow')
    .map(
      ([kind, links]) =>
        `linkStyle ${links.map(([index]) => index).join()} stroke:${EDGE_STYLES[kind].colour},fill:none`,
    );
}

function subgraph(id: string, title: string, lines: string[]): string[] {
  return [`subgraph ${id} [${quote([title])}]`, ...indented(lines), 'end'];
}

function quote(lines: string[]): string {
  const escaped = lines.map((line) =>
    printable(line).replace(SPECIAL, (character) => `#${String(character.codePointAt(0))};`),
  );
  return `"${escaped.join('<br>') || ' '}"`;
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
