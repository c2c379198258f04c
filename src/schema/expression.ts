import { type ASTNode, Environment } from '@marcbachmann/cel-js';
import type { Json } from './json.js';
import { linearPattern } from './pattern.js';

export interface Expression {
  /** The fields that it names. */
  fields: string[];
  /** Its CEL type: `dyn` where that depends on the data. */
  type: string;
  evaluate(fields: ReadonlyMap<string, Json>): unknown;
}

export class ExpressionError extends Error {
  override name = 'ExpressionError';

  constructor(source: string, cause: unknown) {
    const { summary, message } = cause as { summary?: string; message: string };
    super(`${summary ?? message} in \`${source}\``, { cause });
  }
}

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};
const COMPREHENSIONS = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'bind']);
/** The library's `matches` backtracks and cannot be replaced, so calls are renamed to this. */
const LINEAR_MATCHES = 'matchRe';

const environment = createEnvironment();
const builtIns = new Set(environment.getDefinitions().variables.map(({ name }) => name));

/** Whether CEL keeps this name for itself, so that an expression cannot use it for a field. */
export function isReserved(name: string): boolean {
  return builtIns.has(name);
}

export function compileExpression(source: string): Expression {
  try {
    const fields = new Set<string>();
    let safeSource = source;
    walk(environment.parse(source).ast, [], (node, bound) => {
      if (node.op === 'id' && !bound.includes(node.args)) fields.add(node.args);
      if (node.op === 'rcall' && node.args[0] === 'matches') safeSource = rename(safeSource, node);
    });
    const program = environment.parse(safeSource);
    const { error, type = 'dyn' } = program.check();
    if (error) throw error;
    const evaluate = (values: ReadonlyMap<string, Json>): unknown => {
      try {
        return fromCel(program(values));
      } catch (error) {
        throw new ExpressionError(source, error);
      }
    };
    return { fields: [...fields], type, evaluate };
  } catch (error) {
    throw new ExpressionError(source, error);
  }
}

/** JSON numbers are CEL doubles and `1` is an int, so authors need the two to mix. */
function createEnvironment(): Environment {
  const cel = new Environment({
    unlistedVariablesAreDyn: true,
    homogeneousAggregateLiterals: false,
    enableOptionalTypes: true,
  });
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (a: number | bigint, b: number | bigint): number => apply(Number(a), Number(b));
    cel.registerOperator(`double ${operator} int: double`, mixed);
    cel.registerOperator(`int ${operator} double: double`, mixed);
  }
  return cel
    .registerOperator('double % double', (a: number, b: number) => a % b)
    .registerOperator('int == double', (a: bigint, b: number) => Number(a) === b)
    .registerFunction(`string.${LINEAR_MATCHES}(string): bool`, (text: string, pattern: string) =>
      linearPattern(pattern).test(text),
    );
}

/** Both names have the same length, so the positions of other calls stay true. */
function rename(source: string, call: ASTNode & { op: 'rcall' }): string {
  const [, receiver, [pattern]] = call.args;
  if (pattern?.op === 'value' && typeof pattern.args === 'string') linearPattern(pattern.args);
  const between = source.slice(receiver.end, pattern?.start);
  const renamed = between.replaceAll('matches', LINEAR_MATCHES);
  return source.slice(0, receiver.end) + renamed + source.slice(receiver.end + between.length);
}

/** Visits every node, with the names that comprehensions have bound around it. */
function walk(node: unknown, bound: string[], see: (node: ASTNode, bound: string[]) => void): void {
  if (Array.isArray(node)) {
    for (const child of node) walk(child, bound, see);
  } else if (typeof node === 'object' && node !== null && 'op' in node) {
    const ast = node as ASTNode;
    see(ast, bound);
    if (ast.op === 'rcall' && COMPREHENSIONS.has(ast.args[0]) && ast.args[2][0]?.op === 'id') {
      const [macro, receiver, [variable, ...body]] = ast.args;
      const outside = macro === 'bind' ? body.shift() : receiver;
      walk(outside, bound, see);
      walk(body, [...bound, variable.args], see);
    } else {
      walk(ast.args, bound, see);
    }
  }
}

function fromCel(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Date) return value.toISOString();
  if (Symbol.toStringTag in value) {
    throw new Error('the result has no JSON form: convert it with string() or int()');
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fromCel(item)]));
}
