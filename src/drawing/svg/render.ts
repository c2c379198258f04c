import type { Drawing, EdgeKind, Sheet } from '../model.js';
import { coloursOf, EDGE_STYLES, type EdgeStyle, INK, MUTED, PAPER } from '../styles.js';
import type { Figure } from './geometry.js';
import { arrange, type Placed, type Route } from './layout.js';
import { element, escapeText, moved } from './markup.js';
import { textBlock, wrap } from './text.js';

const MARGIN = 20;
const FONTS = 'Helvetica, Arial, "Liberation Sans", sans-serif';
/** With their tips at the origin, pointing right. */
const HEADS: Record<EdgeStyle['head'], string> = {
  arrow: 'M-1 0L-7 -3V3Z',
  dot: 'M-1 0a3 3 0 0 0 -6 0a3 3 0 0 0 6 0',
  cross: 'M-9 -4L-1 4M-9 4L-1 -4',
};

/** A self-contained picture. It brings its own paper, so that it reads on a page of any colour. */
export function renderSvg(drawing: Drawing): string {
  const blocks = [
    textBlock(wrap(drawing.title, { size: 17, colour: INK, bold: true })),
    ...drawing.sheets.flatMap((sheet) => [...heading(sheet), sheetFigure(sheet, drawing)]),
  ];
  const width = Math.ceil(Math.max(...blocks.map((block) => block.width)) + 2 * MARGIN);
  let bottom = MARGIN;
  const content = blocks.map(({ height, markup }) => {
    bottom += height + MARGIN / 2;
    return moved(width / 2, bottom - MARGIN / 2 - height / 2, markup);
  });
  const height = Math.ceil(bottom);
  const kinds = new Set(drawing.sheets.flatMap(({ edges }) => edges.map(({ kind }) => kind)));
  const attributes = {
    xmlns: 'http://www.w3.org/2000/svg',
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: 'img',
    'font-family': FONTS,
    'text-anchor': 'middle',
  };
  return element('svg', attributes, [
    element('title', {}, [escapeText(drawing.title)]),
    element('defs', {}, [...kinds].map(marker)),
    element('rect', { width, height, rx: 10, fill: PAPER }),
    ...content,
  ]);
}

function heading({ title }: Sheet): Figure[] {
  if (title === undefined) return [];
  const text = textBlock(wrap(title, { size: 14, colour: MUTED, bold: true }));
  return [{ ...text, height: text.height + MARGIN, markup: [moved(0, MARGIN / 2, text.markup)] }];
}

function sheetFigure(sheet: Sheet, drawing: Drawing): Figure {
  const { width, height, frames, routes, figures } = arrange(sheet, (role) =>
    coloursOf(drawing, role),
  );
  const layers = [
    ...frames.flatMap(place),
    ...routes.map(line),
    ...routes.flatMap(({ label }) => place(label)),
    ...figures.flatMap(place),
  ];
  return { width, height, markup: [moved(-width / 2, -height / 2, layers)] };
}

function place({ x, y, markup }: Placed): string[] {
  return markup.length === 0 ? [] : [moved(x, y, markup)];
}

function line({ edge: { kind }, path }: Route): string {
  const { colour, dashes } = EDGE_STYLES[kind];
  return element('path', {
    d: path,
    fill: 'none',
    stroke: colour,
    'stroke-width': 1.4,
    'stroke-dasharray': dashes,
    'marker-end': `url(#tutti-${kind})`,
  });
}

function marker(kind: EdgeKind): string {
  const { colour, head } = EDGE_STYLES[kind];
  const frame = {
    viewBox: '-12 -6 12 12',
    markerWidth: 12,
    markerHeight: 12,
    markerUnits: 'userSpaceOnUse',
  };
  return element('marker', { id: `tutti-${kind}`, ...frame, orient: 'auto' }, [
    element('path', { d: HEADS[head], fill: colour, stroke: colour, 'stroke-width': 1.6 }),
  ]);
}
