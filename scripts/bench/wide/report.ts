import { section, table } from '../../../src/cli/terminal.js';
import type { Row, Table } from './study.js';

export function toLines({ title, rows, notes = [] }: Table): string[] {
  const headings = [...new Set(rows.flatMap(Object.keys))];
  const cells = rows.map((row) => headings.map((heading) => toCell(row[heading])));
  return section(title, [...table([headings, ...cells]), ...notes]);
}

export function toJson(report: object): string {
  const round = (_: string, value: unknown): unknown =>
    typeof value === 'number' ? rounded(value) : value;
  return JSON.stringify(report, round, 2);
}

function toCell(value: Row[string] = '-'): string {
  return typeof value === 'number' ? String(rounded(value)) : value;
}

function rounded(figure: number): number {
  return figure >= 100 ? Math.round(figure) : Number(figure.toPrecision(3));
}
