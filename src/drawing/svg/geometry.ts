export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** Its point is its centre. */
export type Box = Point & Size;

/** Something of known size, drawn around the origin. */
export interface Figure extends Size {
  markup: string[];
}
