import { closest, distance } from 'fastest-levenshtein';
import type { Net, Task } from './model.js';

/** The keys that lead to a spot in a schema file. */
export type Path = (string | number)[];

export interface Problem {
  code: string;
  message: string;
  /** What most likely mends it. */
  fix: string;
  path: Path;
  /** Task names, in order, of a shortest run that shows it. */
  run?: string[];
}

export interface Position {
  line: number;
  column: number;
}

export type Verdict = 'sound' | 'unsound' | 'invalid' | 'inconclusive';

export function netPath(net: Net, ...rest: Path): Path {
  return net.name === undefined ? rest : ['nets', net.name, ...rest];
}

export function taskPath(net: Net, task: Task, ...rest: Path): Path {
  return netPath(net, 'tasks', task.name, ...rest);
}

/** Offers the known name that is nearest to a mistyped one, or else the given advice. */
export function suggest(mistyped: string, known: readonly string[], otherwise: string): string {
  if (known.length === 0) return otherwise;
  const nearest = closest(mistyped, known);
  const isNear =
    distance(mistyped.toLowerCase(), nearest.toLowerCase()) <= Math.ceil(mistyped.length / 3);
  return isNear ? `Did you mean "${nearest}"?` : otherwise;
}

export function quoted(names: readonly unknown[]): string {
  return names.map((name) => JSON.stringify(name)).join(', ');
}

export function describeProblem(file: string, problem: Problem & Position): string {
  const { line, column, message, fix, run } = problem;
  const example = run?.length ? [`  Example run: ${run.join(', ')}`] : [];
  return [`${file}:${line}:${column}: ${message}`, ...example, `  Fix: ${fix}`].join('\n');
}
