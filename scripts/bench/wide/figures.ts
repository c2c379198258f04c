/** Absent where either figure is, as CPU time and memory are without /proc. */
export function ratio(dividend?: number, divisor?: number): number | undefined {
  return dividend === undefined || !divisor ? undefined : dividend / divisor;
}

export function median(figures: number[]): number {
  return figures.toSorted((a, b) => a - b)[Math.floor(figures.length / 2)] ?? NaN;
}

export async function timeMs(action: () => unknown): Promise<number> {
  const began = performance.now();
  await action();
  return performance.now() - began;
}
