import type { Partition } from '#proto';
import { checkSource } from '../schema/check.js';
import { readDocument } from '../schema/document.js';
import type { Schema } from '../schema/model.js';
import { schemaVersion } from '../schema/parse.js';
import type { Position, Problem, Verdict } from '../schema/problem.js';
import { type Layout, layOut } from './layout.js';
import { partition } from './partition.js';
import { Placement } from './placement.js';

/** A schema, ready to be published. */
export interface Compiled {
  name: string;
  version: string;
  layout: Layout;
  placement: Placement;
  partitions: Partition[];
  /** What each number in the partitions stands for. */
  names: string[];
}

export interface Compilation<Finding = Problem> {
  verdict: Verdict;
  problems: Finding[];
  /** Absent if the schema is invalid. */
  compiled?: Compiled;
}

export function compileSource(source: unknown): Compilation {
  const { verdict, problems, schema } = checkSource(source);
  if (!schema) return { verdict, problems };
  const compiled = compile(schema);
  const misplaced = compiled.placement.problems;
  return misplaced.length > 0
    ? { verdict: 'invalid', problems: [...misplaced, ...problems] }
    : { verdict, problems, compiled };
}

export function compileText(text: string): Compilation<Problem & Position> {
  const document = readDocument(text);
  if (document.problems.length > 0) return { verdict: 'invalid', problems: document.problems };
  const compilation = compileSource(document.value);
  const problems = compilation.problems
    .map((problem) => ({ ...problem, ...document.locate(problem.path) }))
    .sort((a, b) => a.line - b.line || a.column - b.column);
  return { ...compilation, problems };
}

/** Partitions a schema without asking whether it is sound. */
export function compile(schema: Schema): Compiled {
  const layout = layOut(schema);
  const placement = new Placement(layout);
  const placed = { name: schema.name, version: schemaVersion(schema), layout, placement };
  return { ...placed, ...partition(layout, placement, []) };
}

/** Cuts it again with the numbers of its earlier versions, so that cases can move between them. */
export function continuing(names: string[], compiled: Compiled): Compiled {
  if (names.length === 0) return compiled;
  return { ...compiled, ...partition(compiled.layout, compiled.placement, names) };
}
