import { checkSoundness, type Soundness } from './analysis/soundness.js';
import type { Schema } from './model.js';
import { parseSchema } from './parse.js';

export interface CheckResult extends Soundness {
  /** Present unless the verdict is `invalid`. */
  schema?: Schema;
}

/** Checks a schema given as plain data: first that it is valid, then that it is sound. */
export function checkSource(source: unknown): CheckResult {
  const { schema, problems } = parseSchema(source);
  return schema ? { ...checkSoundness(schema), schema } : { verdict: 'invalid', problems };
}
