/** Causal pasts, and the few expressions that the game can evaluate. */

export type Fields = Record<string, unknown>;

/** The latest write of each field. `serial` counts a field's writes in one run; 0 is its start. */
export type Past = Readonly<Record<string, { serial: number; value: unknown }>>;

export function pastOf(fields: Fields): Past {
  return Object.fromEntries(Object.entries(fields).map(([k, value]) => [k, { serial: 0, value }]));
}

export function merge(pasts: Past[]): Past {
  const merged = { ...pasts[0] };
  for (const [field, write] of pasts.slice(1).flatMap((past) => Object.entries(past))) {
    if (write.serial > (merged[field]?.serial ?? -1)) merged[field] = write;
  }
  return merged;
}

export function read(past: Past, fields: string[]): Fields {
  return Object.fromEntries(fields.map((field) => [field, past[field]?.value ?? null]));
}

const OPERATORS: Record<string, (left: unknown, right: unknown) => unknown> = {
  '==': (left, right) => left === right,
  '!=': (left, right) => left !== right,
  '<': (left, right) => Number(left) < Number(right),
  '+': (left, right) => Number(left) + Number(right),
};

/** A term, two terms around an operator, or a list of terms. A term is a number, null or a field. */
export function evaluate(expression: string, past: Past): unknown {
  const term = (text: string) => (/^\d+$/.test(text) ? Number(text) : (past[text]?.value ?? null));
  if (expression.startsWith('[')) return (expression.match(/\w+/g) ?? []).map(term);
  const [left, operator, right] = expression.split(' ');
  return operator ? OPERATORS[operator](term(left), term(right)) : term(left);
}
