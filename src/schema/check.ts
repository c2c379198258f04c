import { checkSoundness, type Soundness } from './analysis/soundness.js';
import { readDocument } from './document.js';
import type { Schema } from './model.js';
import { parseSchema } from './parse.js';
import type { Position, Problem } from './problem.js';

export interface CheckResult extends Soundness {
  /** Present unless the verdict is `invalid`. */
  schema?: Schema;
}

export interface TextCheckResult extends CheckResult {
  /** In the order of their lines. */
  problems: (Problem & Position)[];
  /** What the text holds, as `checkSource` takes it. */
  source: unknown;
}

/** Checks a schema given as plain data: first that it is valid, then that it is sound. */
export function checkSource(source: unknown): CheckResult {
  const { schema, problems } = parseSchema(source);
  return schema ? { ...checkSoundness(schema), schema } : { verdict: 'invalid', problems };
}

/** Checks a YAML or JSON text, and traces each problem to its line. */
export function checkText(text: string): TextCheckResult {
  const document = readDocument(text);
  const source = document.value;
  if (document.problems.length > 0) {
    return { verdict: 'invalid', problems: byPosition(document.problems), source };
  }
  const result = checkSource(source);
  const located = result.problems.map((problem) => ({
    ...problem,
    ...document.locate(problem.path),
  }));
  return { ...result, problems: byPosition(located), source };
}

function byPosition<T extends Position>(problems: T[]): T[] {
  return problems.toSorted((a, b) => a.line - b.line || a.column - b.column);
}
