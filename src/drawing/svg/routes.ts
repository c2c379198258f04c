/** The curves of edges. */
import { groupBy } from '../../partition/grouping.js';
import { at } from '../../schema/graph.js';
import type { Box, Point } from './geometry.js';
import { tenths } from './markup.js';

/** An edge as it was laid out, from top to bottom. */
export interface Course {
  upper: Box;
  lower: Box;
  bends: Point[];
  /** Whether it really leads from the lower node to the upper. */
  climbs: boolean;
}

export const LOOP_REACH = 26;
const PORT_GAP = 22;
/** Keeps ports off rounded corners. */
const PORT_INSET = 14;
/** A straight end, for the head of an arrow. */
const NECK = 7;

/** Where an edge meets a node, and the x that it makes for from there. */
interface End {
  box: Box;
  heading: number;
}

/** The nodes and labels at one height, and how far the tallest of them reaches up and down. */
interface Row {
  boxes: Box[];
  reach: number;
}

/** The points of each course, from source to target. */
export function attach(courses: Course[], boxes: Box[]): Point[][] {
  const rows = new Map<number, Row>();
  for (const [y, row] of groupBy(boxes, (box) => box.y)) {
    rows.set(y, { boxes: row, reach: Math.max(...row.map(({ height }) => height / 2)) });
  }
  // An edge runs straight through a row, and so clears all of it.
  const brink = ({ x, y }: Point, side: number, beyond = 0): Point => ({
    x,
    y: y + side * ((rows.get(y)?.reach ?? 0) + beyond),
  });

  const endsOn = (side: 1 | -1): Point[][] => {
    const ends = courses.map(({ upper, lower, bends }): End =>
      side > 0
        ? { box: upper, heading: at(bends, 0).x }
        : { box: lower, heading: at(bends, bends.length - 1).x },
    );
    const xs = ports(ends);
    return ends.map((end, index) => {
      const { box, heading } = end;
      const { climbs } = at(courses, index);
      // A way back keeps off the join and the split, to which it does not belong, if it can.
      const rim = climbs ? freeRim(end, rows.get(box.y)?.boxes ?? []) : undefined;
      if (rim !== undefined) {
        const corner = { x: heading, y: box.y };
        return [{ x: rim, y: box.y }, corner, brink(corner, side)];
      }
      const x = xs.get(end) ?? box.x;
      const isTarget = climbs === side > 0;
      return [
        { x, y: box.y + (side * box.height) / 2 },
        brink({ x, y: box.y }, side, isTarget ? NECK : 0),
      ];
    });
  };

  const [tops, bottoms] = [endsOn(1), endsOn(-1)];
  return courses.map(({ bends, climbs }, index) => {
    const points = [
      ...at(tops, index),
      ...bends.flatMap((bend) => (rows.has(bend.y) ? [brink(bend, -1), brink(bend, 1)] : bend)),
      ...at(bottoms, index).reverse(),
    ];
    return climbs ? points.reverse() : points;
  });
}

/** The side of its node that an edge can reach in a level line, if nothing is in the way. */
function freeRim({ box, heading }: End, row: Box[]): number | undefined {
  const side = Math.sign(heading - box.x);
  const gapTo = ({ x, width }: Box): number => side * (x - heading) - width / 2;
  const isBeside = Math.abs(heading - box.x) > box.width / 2 + 2 * NECK;
  const isBlocked = row.some((other) => side * (other.x - box.x) > 0 && gapTo(other) < NECK);
  return isBeside && !isBlocked ? box.x + (side * box.width) / 2 : undefined;
}

/** Spreads the edges that share the top or the bottom of a node along it. */
function ports(ends: End[]): Map<End, number> {
  const xs = new Map<End, number>();
  for (const [{ x, width }, sharers] of groupBy(ends, ({ box }) => box)) {
    const gap = Math.min(PORT_GAP, Math.max(0, width - 2 * PORT_INSET) / sharers.length);
    sharers.sort((a, b) => a.heading - b.heading);
    sharers.forEach((end, index) => xs.set(end, x + gap * (index - (sharers.length - 1) / 2)));
  }
  return xs;
}

/** Curves are upright at both ends. */
export function pathOf(points: Point[]): string {
  const steps = points.slice(1).map((to, index) => {
    const from = at(points, index);
    const middle = (from.y + to.y) / 2;
    return from.x === to.x || from.y === to.y
      ? `L${pair(to.x, to.y)}`
      : `C${pair(from.x, middle)} ${pair(to.x, middle)} ${pair(to.x, to.y)}`;
  });
  const { x, y } = at(points, 0);
  return `M${pair(x, y)}${steps.join('')}`;
}

/** Out of one side of a node, and back in above. */
export function loopPath({ x, y, width }: Box, side: number): string {
  const [rim, far] = [x + (side * width) / 2, x + side * (width / 2 + LOOP_REACH + 4)];
  return `M${pair(rim, y + 10)}C${pair(far, y + 16)} ${pair(far, y - 16)} ${pair(rim, y - 10)}`;
}

function pair(x: number, y: number): string {
  return `${tenths(x)},${tenths(y)}`;
}
