import { printable } from '../captions.js';

export type Attributes = Record<string, string | number | undefined>;

/** Children are markup: pass text through `escapeText`. */
export function element(name: string, attributes: Attributes, children: string[] = []): string {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined
      ? []
      : ` ${key}="${typeof value === 'number' ? tenths(value) : escapeText(value)}"`,
  );
  const opening = `<${name}${pairs.join('')}`;
  if (children.length === 0) return `${opening}/>`;
  const gap = children.length > 1 ? '\n' : '';
  return [`${opening}>`, ...children, `</${name}>`].join(gap);
}

export function escapeText(text: string): string {
  return printable(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function tenths(value: number): number {
  return Math.round(value * 10) / 10;
}

export function moved(x: number, y: number, children: string[]): string {
  return element('g', { transform: `translate(${tenths(x)} ${tenths(y)})` }, children);
}
