/** Sets text without knowing the reader's font, so widths are generous guesses. */
import { printable } from '../captions.js';
import type { Figure } from './geometry.js';
import { element, escapeText } from './markup.js';

export interface Font {
  size: number;
  colour: string;
  bold?: boolean;
}

export interface Line extends Font {
  text: string;
}

const LEADING = 1.3;
const MAX_LINES = 6;
/** Up to 30 characters, ending at a space if there is one. */
const ONE_LINE = /\S.{0,29}(?= |$)|\S{30}/gu;

export function wrap(text: string, font: Font): Line[] {
  const lines = printable(text).match(ONE_LINE) ?? [];
  const kept = lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES - 1), '…'] : lines;
  return kept.map((line) => ({ ...font, text: line }));
}

/** Centred lines, one below the other. */
export function textBlock(lines: Line[]): Figure {
  const height = lines.reduce((total, { size }) => total + size * LEADING, 0);
  let top = -height / 2;
  const markup = lines.map(({ text, size, colour, bold }) => {
    const y = top + size;
    top += size * LEADING;
    const attributes = {
      y,
      'font-size': size,
      'font-weight': bold ? 'bold' : undefined,
      fill: colour,
    };
    return element('text', attributes, [escapeText(text)]);
  });
  return { width: Math.max(0, ...lines.map(widthOf)), height, markup };
}

function widthOf({ text, size, bold }: Line): number {
  const count = (characters: RegExp): number => text.match(characters)?.length ?? 0;
  const [narrow, wide] = [count(/[ijlft.,:'"()[\] -]/g), count(/[A-Z]/g)];
  const widest = count(/[mwMW@%\u1100-\u{10ffff}]/gu);
  const ems = 0.57 * count(/./gu) - 0.22 * narrow + 0.14 * wide + 0.43 * widest;
  return ems * size * (bold ? 1.08 : 1);
}
