/** What nodes and labels look like. */
import { REGION_CAPTION } from '../captions.js';
import type { Edge, Node, Region, Shape } from '../model.js';
import { type Colours, EDGE_STYLES, INK, MUTED, PAPER } from '../styles.js';
import type { Figure, Size } from './geometry.js';
import { type Attributes, element, moved } from './markup.js';
import { textBlock, wrap } from './text.js';

const BAND = 16;
const CORNER = 6;
const SMALL = 11;
const OUTLINES: Partial<Record<Shape, Attributes>> = {
  step: { fill: PAPER },
  undo: { 'stroke-dasharray': '6 3' },
  reference: { fill: PAPER, 'stroke-dasharray': '3 3' },
};

export function nodeFigure(node: Node, colours: Colours): Figure {
  if (node.shape === 'start') {
    return { width: 16, height: 16, markup: [element('circle', { r: 8, fill: INK })] };
  }
  return node.shape === 'place' ? placeFigure(node) : taskFigure(node, colours);
}

function placeFigure({ name }: Node): Figure {
  const text = textBlock(wrap(name, { size: 12, colour: INK }));
  const size = { width: text.width + 30, height: Math.max(30, text.height + 14) };
  const outline = box(size, { rx: 15, fill: PAPER, stroke: INK, 'stroke-width': 1.5 });
  return { ...size, markup: [outline, ...text.markup] };
}

/** The join is a band along the top, where flows arrive, and the split one along the bottom. */
function taskFigure(node: Node, { fill, stroke }: Colours): Figure {
  const { shape, name, role = '', notes = [], join, split, multiple } = node;
  const isReference = shape === 'reference';
  const text = textBlock([
    ...wrap(name, { size: 13, colour: isReference ? MUTED : INK, bold: !isReference }),
    ...wrap(role, { size: SMALL, colour: stroke }),
    ...notes.flatMap((note) => wrap(note, { size: SMALL, colour: INK })),
  ]);
  const [above, below] = [join ? BAND : 0, split ? BAND : 0];
  const width = Math.max(join || split ? 108 : 84, text.width + 32);
  const height = above + text.height + 14 + below;
  const outline = { rx: CORNER, fill, stroke, 'stroke-width': 1.5, ...OUTLINES[shape] };
  const body = box({ width, height }, outline);
  const [left, top, bottom] = [-width / 2, above - height / 2, height / 2 - below];
  const markup = [
    multiple && moved(8, 8, [body]) + moved(4, 4, [body]),
    body,
    shape === 'subnet' &&
      element('path', { d: `M${left + 7} ${top}V${bottom}M${-left - 7} ${top}V${bottom}`, stroke }),
    join && moved(0, top - BAND / 2, band(join, width, stroke, 'down')),
    split && moved(0, bottom + BAND / 2, band(split, width, stroke, 'up')),
    shape === 'timer' && moved(left, (top + bottom) / 2, clock(stroke)),
    moved(0, (top + bottom) / 2, text.markup),
  ];
  return { width, height, markup: markup.filter((part) => typeof part === 'string') };
}

/** Rounded like its task, but square on the side that faces the name. */
function band(caption: string, width: number, fill: string, facing: 'up' | 'down'): string[] {
  return [
    box({ width, height: BAND }, { rx: CORNER, fill }),
    box({ width, height: BAND / 2 }, { y: facing === 'up' ? -BAND / 2 : 0, fill }),
    ...textBlock([{ text: caption, size: 10, colour: PAPER, bold: true }]).markup,
  ];
}

function clock(stroke: string): string[] {
  return [
    element('circle', { r: 9, fill: PAPER, stroke, 'stroke-width': 1.5 }),
    element('path', { d: 'M0 -5.5V0L4 2.5', fill: 'none', stroke, 'stroke-width': 1.5 }),
  ];
}

export function labelFigure({ kind, labels }: Edge): Figure {
  const colour = kind === 'flow' ? INK : EDGE_STYLES[kind].colour;
  const text = textBlock(labels.flatMap((label) => wrap(label, { size: SMALL, colour })));
  if (labels.length === 0) return text;
  const size = { width: text.width + 8, height: text.height + 2 };
  return { ...size, markup: [box(size, { rx: 3, fill: PAPER }), ...text.markup] };
}

export function captionFigure({ manager }: Region, { stroke }: Colours): Figure {
  const font = { size: SMALL, colour: stroke };
  return textBlock([...wrap(REGION_CAPTION, font), ...wrap(manager, { ...font, bold: true })]);
}

export function frameFigure(size: Size, { fill, stroke }: Colours): Figure {
  const look = { rx: 10, fill, 'fill-opacity': 0.3, stroke, 'stroke-dasharray': '8 4' };
  return { ...size, markup: [box(size, look)] };
}

function box({ width, height }: Size, attributes: Attributes): string {
  return element('rect', { x: -width / 2, y: -height / 2, width, height, ...attributes });
}
