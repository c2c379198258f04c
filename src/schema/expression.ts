import { type ASTNode, Environment } from '@marcbachmann/cel-js';
import type { Json } from './json.js';
import { linearPattern } from './pattern.js';

export interface Expression {
  /** The fields that it names. */
  fields: string[];
  /** The fields of which it asks `previous`, and the tasks of which `runs` or `completed`. */
  earlier: string[];
  counted: string[];
  /** Its CEL type: `dyn` where that depends on the data. */
  type: string;
  evaluate(fields: ReadonlyMap<string, Json>, history?: History): unknown;
}

/** What an expression may ask about the past of its task. */
export interface History {
  previous(field: string): Json;
  runs(task: string): number;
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
const NAMESPACES = new Set(['cel', 'google', 'optional']);

const HISTORY_FUNCTIONS = new Set(['previous', 'runs', 'completed']);

/** The library gives functions no context, so this holds it during an evaluation. */
let consulted: History | undefined;

const environment = createEnvironment();
const builtIns = new Set(environment.getDefinitions().variables.map(({ name }) => name));

/** Whether CEL keeps this name for itself, so that an expression cannot use it for a field. */
export function isReserved(name: string): boolean {
  return NAMESPACES.has(name);
}

export function syntaxOf(source: string): ASTNode {
  return environment.parse(source).ast;
}

export function compileExpression(source: string): Expression {
  try {
    const { rewritten, ...uses } = prepare(source);
    const { fields } = uses;
    const program = environment.parse(rewritten);
    const { error, type = 'dyn' } = program.check();
    if (error) throw error;
    const evaluate = (values: ReadonlyMap<string, Json>, history?: History): unknown => {
      consulted = history;
      try {
        return fromCel(program(new Map(fields.map((name) => [aliasOf(name), values.get(name)]))));
      } catch (error) {
        throw new ExpressionError(source, error);
      } finally {
        consulted = undefined;
      }
    };
    return { ...uses, type, evaluate };
  } catch (error) {
    throw new ExpressionError(source, error);
  }
}

/** Finds the fields, and renames what needs it. A new name is as long as the old, so that positions stay true. */
function prepare(source: string): Omit<Expression, 'type' | 'evaluate'> & { rewritten: string } {
  const [fields, earlier, counted] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const typeNames = new Set<ASTNode>();
  const numbers: ASTNode[] = [];
  let rewritten = source;
  const replace = (start: number, end: number, from: string, to: string): void => {
    const part = rewritten.slice(start, end);
    rewritten = rewritten.slice(0, start) + part.replaceAll(from, to) + rewritten.slice(end);
  };
  walk(environment.parse(source).ast, [], (node, bound) => {
    if ((node.op === '==' || node.op === '!=') && node.args.some(isTypeCall)) {
      for (const side of node.args) typeNames.add(side);
    }
    if (node.op === 'id' && !bound.includes(node.args) && !typeNames.has(node)) {
      fields.add(node.args);
      replace(node.start, node.end, node.args, aliasOf(node.args));
    }
    if (node.op === '?:') numbers.push(...node.args.slice(1).filter(isNumber));
    if (node.op === 'call' && HISTORY_FUNCTIONS.has(node.args[0])) {
      const [name, [subject]] = node.args;
      if (subject?.op !== 'value' || typeof subject.args !== 'string') {
        throw new Error(`${name} takes a name in quotes`);
      }
      (name === 'previous' ? earlier : counted).add(subject.args);
    }
    if (node.op === 'rcall' && node.args[0] === 'matches') {
      const [, receiver, [pattern]] = node.args;
      // Compiled now, so that a broken pattern is reported with the schema.
      if (pattern?.op === 'value' && typeof pattern.args === 'string') linearPattern(pattern.args);
      replace(receiver.end, pattern?.start ?? node.end, 'matches', LINEAR_MATCHES);
    }
  });
  // Both branches must have one type, which `vip ? 0 : 4.95` has only if that is `dyn`.
  for (const { start, end } of numbers.sort((a, b) => b.start - a.start)) {
    const number = rewritten.slice(start, end);
    replace(start, end, number, `dyn(${number})`);
  }
  return { fields: [...fields], earlier: [...earlier], counted: [...counted], rewritten };
}

/** `type` and `list` are good names for fields, so they name CEL's types only beside `type(x)`. */
function aliasOf(field: string): string {
  return builtIns.has(field) && !isReserved(field) ? `_${field.slice(1)}` : field;
}

function isNumber(node: ASTNode): boolean {
  if (node.op === '-_') return isNumber(node.args);
  return node.op === 'value' && ['bigint', 'number'].includes(typeof node.args);
}

function isTypeCall(node: ASTNode): boolean {
  return node.op === 'call' && node.args[0] === 'type';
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
    .registerFunction(
      'previous(string): dyn',
      (field: string) => consulted?.previous(field) ?? null,
    )
    .registerFunction('runs(string): int', (task: string) => BigInt(consulted?.runs(task) ?? 0))
    .registerFunction('completed(string): bool', (task: string) => (consulted?.runs(task) ?? 0) > 0)
    .registerOperator('int == double', (a: bigint, b: number) => Number(a) === b)
    .registerFunction(`string.${LINEAR_MATCHES}(string): bool`, (text: string, pattern: string) =>
      linearPattern(pattern).test(text),
    );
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
