const AMOUNT = String.raw`(\d+(?:\.\d+)?)`;
export const DURATION = new RegExp(
  `^P(?=.)(?:${AMOUNT}W)?(?:${AMOUNT}D)?(?:T(?=.)(?:${AMOUNT}H)?(?:${AMOUNT}M)?(?:${AMOUNT}S)?)?$`,
);
const UNITS_MS = [604_800_000, 86_400_000, 3_600_000, 60_000, 1000];

export const DURATION_FORMAT =
  'Write an ISO 8601 duration in weeks, days, hours, minutes or seconds, such as P2D or PT1H30M.';

/** NaN for anything but a duration of fixed length: months and years have none. */
export function durationMs(text: string): number {
  const amounts = DURATION.exec(text)?.slice(1);
  if (!amounts) return NaN;
  return UNITS_MS.reduce((total, unit, index) => total + Number(amounts[index] ?? 0) * unit, 0);
}
