/** The looks that both formats share. */
import type { Drawing, EdgeKind } from './model.js';

export const INK = '#1f2933';
export const MUTED = '#566270';
export const PAPER = '#ffffff';

export interface Colours {
  fill: string;
  stroke: string;
}

export interface EdgeStyle {
  colour: string;
  /** Lengths of dashes and gaps. */
  dashes?: string;
  head: 'arrow' | 'dot' | 'cross';
  /** Written on every such edge, so that the picture needs no key. */
  label?: string;
  /** Whether its target comes after its source, and so belongs lower on the page. */
  leadsOn?: boolean;
}

export const EDGE_STYLES: Record<EdgeKind, EdgeStyle> = {
  flow: { colour: MUTED, head: 'arrow', leadsOn: true },
  error: { colour: '#c92a2a', head: 'arrow', label: 'on error', leadsOn: true },
  deadline: { colour: '#a85500', head: 'arrow', label: 'deadline', leadsOn: true },
  reminder: { colour: '#a85500', dashes: '6 4', head: 'arrow', label: 'reminder', leadsOn: true },
  undo: { colour: '#6741d9', dashes: '2 4', head: 'arrow', label: 'undone by', leadsOn: true },
  milestone: { colour: '#0b7285', dashes: '2 4', head: 'dot', label: 'while' },
  cancel: { colour: '#c92a2a', dashes: '6 4', head: 'cross', label: 'cancels' },
};

const NEUTRAL: Colours = { fill: '#f1f3f5', stroke: MUTED };
const PALETTE: Colours[] = [
  { fill: '#dbeafe', stroke: '#1d4ed8' },
  { fill: '#ffedd5', stroke: '#b4460c' },
  { fill: '#dcfce7', stroke: '#15733d' },
  { fill: '#f3e8ff', stroke: '#7e22ce' },
  { fill: '#fef9c3', stroke: '#7a5c07' },
  { fill: '#cffafe', stroke: '#0e6c86' },
  { fill: '#fce7f3', stroke: '#be185d' },
  { fill: '#e7e5e4', stroke: '#44403c' },
];

/** Colours repeat where roles are many, so each task also names its role. */
export function coloursOf({ roles }: Drawing, role: string | undefined): Colours {
  return PALETTE[roles.indexOf(role ?? '') % PALETTE.length] ?? NEUTRAL;
}
