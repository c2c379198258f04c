import type { Rig } from '../rig.js';

/** Measures one thing on daemons of its own, and throws at the first wrong result. */
export type Study = (rig: Rig, scale: Scale) => Promise<Table[]>;

export interface Table {
  title: string;
  /** Keyed by the columns' headings. */
  rows: Row[];
  /** What a reader must know to judge the figures. */
  notes?: string[];
}

export type Row = Record<string, string | number | undefined>;

/** Shrinks a study's counts and durations. */
export class Scale {
  constructor(readonly factor: number) {}

  count(full: number): number {
    return Math.ceil(full * this.factor);
  }

  seconds(full: number): number {
    return full * this.factor;
  }
}
