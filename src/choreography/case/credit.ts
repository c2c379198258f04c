/**
 * Credit tells a manager that its net has ended, with no view of the tokens. A run starts with the
 * whole; splits divide it, joins add it up, and each branch that ends sends its share back.
 *
 * A share is an exact binary fraction, written "NUMERATOR/EXPONENT": "3/2" is 3 / 2^2.
 * The numerator is hexadecimal.
 */
export type Credit = string;

type Fraction = [numerator: bigint, exponent: number];

export const WHOLE: Credit = '1/0';
export const NOTHING: Credit = '0/0';

/** Caps the cost of arithmetic on a partner's share. */
const WELL_FORMED = /^[0-9a-f]{1,250000}\/\d{1,6}$/;

export function isCredit(text: string): boolean {
  return WELL_FORMED.test(text);
}

export function sum(shares: readonly Credit[]): Credit {
  return shares.length === 1 ? (shares[0] as Credit) : total(shares.map(parse));
}

export function subtract(from: Credit, share: Credit): Credit {
  if (from === share) return NOTHING;
  const [numerator, exponent] = parse(share);
  return total([parse(from), [-numerator, exponent]]);
}

export function exceeds(a: Credit, b: Credit): boolean {
  return subtract(b, a).startsWith('-');
}

/** The first share takes what does not divide evenly. */
export function divide(credit: Credit, count: number): Credit[] {
  if (count === 1) return [credit];
  const [numerator, exponent] = parse(credit);
  const halvings = Math.ceil(Math.log2(count));
  const remaining = BigInt(2 ** halvings - count + 1);
  const others = Array<Credit>(count - 1).fill(format(numerator, exponent + halvings));
  return [format(numerator * remaining, exponent + halvings), ...others];
}

function total(fractions: Fraction[]): Credit {
  const finest = fractions.reduce((most, [, exponent]) => Math.max(most, exponent), 0);
  let sum = 0n;
  for (const [numerator, exponent] of fractions) sum += numerator << BigInt(finest - exponent);
  return format(sum, finest);
}

function parse(credit: Credit): Fraction {
  const slash = credit.indexOf('/');
  return [BigInt(`0x${credit.slice(0, slash)}`), Number(credit.slice(slash + 1))];
}

/** In lowest terms, so that equal shares are equal strings. */
function format(numerator: bigint, exponent: number): Credit {
  if (numerator === 0n) return NOTHING;
  const evenBits = Math.min(exponent, (numerator & -numerator).toString(2).length - 1);
  return `${(numerator >> BigInt(evenBits)).toString(16)}/${exponent - evenBits}`;
}
