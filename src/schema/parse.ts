import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import language from './language.json' with { type: 'json' };
import type { Schema } from './model.js';
import { normalize, type SchemaSource } from './normalize.js';
import type { Path, Problem } from './problem.js';
import { shapeChecker } from './shape.js';
import { validate } from './validate.js';

const checkShape = shapeChecker(language);

/** Gives a schema only if there is no problem. It may still be unsound. */
export function parseSchema(source: unknown): { schema?: Schema; problems: Problem[] } {
  const misshapen = checkShape(source);
  // Dropping the misshapen parts lets the mistakes in the rest be reported in the same run.
  const rest: unknown = misshapen.length === 0 ? source : without(source, misshapen);
  if (misshapen.length > 0 && checkShape(rest).length > 0) return { problems: misshapen };

  const schema = normalize(rest as SchemaSource);
  const isEcho = ({ path }: Problem): boolean =>
    misshapen.some((first) => first.path.join() === path.join());
  const problems = [...misshapen, ...validate(schema).filter((problem) => !isEcho(problem))];
  return problems.length === 0 ? { schema, problems } : { problems };
}

/** The hash of a schema's meaning: comments, layout, descriptions and defaults do not count. */
export function schemaVersion(schema: Schema): string {
  const meaning = stringify({ ...schema, data: Object.fromEntries(schema.data) });
  return hash('sha256', String(meaning)).slice(0, 16);
}

function without(source: unknown, problems: Problem[]): unknown {
  const copy: unknown = structuredClone(source);
  for (const { path, code } of problems) {
    const key = code === 'unknown-key' ? path : path.slice(0, droppableDepth(path));
    const parent = key.slice(0, -1).reduce(child, copy);
    if (parent instanceof Object) Reflect.deleteProperty(parent, key.at(-1) ?? '');
  }
  return copy;
}

/** Only a task's own keys are dropped. Losing a declaration would cause false reports. */
function droppableDepth(path: Path): number {
  const tasksAt = path[0] === 'nets' ? 2 : 0;
  return path[tasksAt] === 'tasks' && path.length > tasksAt + 2 ? tasksAt + 3 : 0;
}

function child(value: unknown, key: string | number): unknown {
  return (value as Record<string, unknown> | undefined)?.[key];
}
