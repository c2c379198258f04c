import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

const patterns = new LRUCache<string, Pattern>({
  max: 500,
  memoMethod(source): Pattern {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(source));
    return { test: (text) => compiled.test(text), toString: () => source };
  },
});

/** A regular expression that matches in linear time, so that a partner's cannot stall a daemon. */
export function linearPattern(source: string): Pattern {
  return patterns.memo(source);
}
