import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { compileSource } from '../../src/partition/compile.js';
import type { Specimen } from './generator/specimen.js';

/** The sound schema in a file of this folder, with each role at an organization of its own. */
export function readSpecimen(file: string): Specimen {
  const source = parse(readFileSync(new URL(file, import.meta.url), 'utf8')).schema;
  const { compiled, problems } = compileSource(source);
  assert(compiled && problems.length === 0, JSON.stringify(problems));
  return {
    source,
    compiled,
    bind: Object.fromEntries(source.roles.map((role: string) => [role, role])),
  };
}
