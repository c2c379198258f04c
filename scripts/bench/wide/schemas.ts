import { readFileSync } from 'node:fs';
import { type Parcel, resultOfStages, type Workload, WORKLOADS } from '../programs/workload.js';
import type { Outcome } from './cases.js';

/** A schema for programs/wide-handlers.ts, and how its cases must turn out. */
export interface Schema {
  name: string;
  source: string;
  expected: (input: Parcel) => Outcome;
}

/** The text of a file of schemas/. */
export function readSchema(name: string): string {
  return readFileSync(new URL(`schemas/${name}.yaml`, import.meta.url), 'utf8');
}

/** Expects a case to complete, with a result that has been through these stages of steps. */
export function through(stages: number[][], owner?: (step: number) => string): Schema['expected'] {
  return (input) => ({ status: 'completed', result: resultOfStages(stages, input, owner) });
}

export function inARow(length: number): number[][] {
  return Array.from({ length }, (_, step) => [step]);
}

export function workloadSchema(name: Workload): Schema {
  const source = readFileSync(new URL(`../${name}.yaml`, import.meta.url), 'utf8');
  return { name, source, expected: through(WORKLOADS[name]) };
}

/** A chain that goes round the organizations, and whose last hand-off is back to the first. */
export function roundTrip(name: string, orgs: string[], handOffs: number): Schema {
  const owner = (step: number): string => orgs[(step % handOffs) % orgs.length] as string;
  const fields = ['value'];
  const tasks = Array.from({ length: handOffs + 1 }, (_, step) => {
    const next = step < handOffs ? `hop${step + 1}` : undefined;
    return [`hop${step}`, { role: owner(step), reads: fields, writes: fields, next }] as const;
  });
  const source = JSON.stringify({
    name,
    roles: orgs,
    data: { value: {} },
    input: fields,
    output: fields,
    start: 'hop0',
    tasks: Object.fromEntries(tasks),
  });
  return { name, source, expected: through(inARow(tasks.length), owner) };
}
