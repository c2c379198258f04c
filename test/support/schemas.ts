import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { compileText } from '../../src/partition/compile.js';
import type { ScenarioFile } from '../../src/simulation/scenario-file.js';

/** Compiles a schema that must be valid, though it may be unsound. */
export function compiled(schema: string | object) {
  const result = compileText(typeof schema === 'string' ? schema : JSON.stringify(schema));
  if (!result.compiled) throw new Error(result.problems.map(({ message }) => message).join('\n'));
  return result.compiled;
}

const folder = new URL('../scenarios/', import.meta.url);

export const scenarioFiles = readdirSync(folder).map((file) => ({
  file,
  ...(parse(readFileSync(new URL(file, folder), 'utf8')) as ScenarioFile),
}));

/** Every scenario of every file, with its schema. */
export const allScenarios = scenarioFiles.flatMap(({ file, schema, scenarios }) =>
  scenarios.map((scenario) => ({ title: `${file}: ${scenario.name}`, schema, scenario })),
);

/** a → b → c → a, each adding one. */
export const RELAY = `
name: relay
roles: [a, b, c]
data: { n: { type: number }, x: { type: number }, y: { type: number }, z: { type: number } }
input: [n]
output: [z]
start: first
tasks:
  first: { role: b, reads: [n], writes: [x], next: second }
  second: { role: c, reads: [x], writes: [y], next: third }
  third: { role: a, reads: [y], writes: [z] }
`;
