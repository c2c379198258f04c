/** Reads from a schema's expressions what its fields must look like, and which values matter. */
import type { ASTNode } from '@marcbachmann/cel-js';
import { syntaxOf } from '../schema/expression.js';
import type { Json } from '../schema/json.js';
import type { FieldSchema, Schema, Task } from '../schema/model.js';

export type Kind = 'boolean' | 'number' | 'string' | 'array' | 'object';

export interface Hint {
  kind?: Kind;
  /** Values on both sides of the comparisons that it meets. */
  values?: Json[];
  /** The same, for its size. */
  sizes?: Json[];
  /** Whether an expression asks if it is there at all. */
  optional?: boolean;
  /** The type of a field that it is copied into. */
  type?: FieldSchema;
  item?: Hint;
  properties?: Map<string, Hint>;
}

/** Hints travel back through `set` and `each`, one field in each pass. */
const PASSES = 3;
const OTHER = 'other';
const BOOLEAN: Hint = { kind: 'boolean' };
const NUMBER: Hint = { kind: 'number' };
const TEXT_TESTS = new Set(['startsWith', 'endsWith', 'contains', 'matches']);
const QUANTIFIERS = new Set(['all', 'exists', 'exists_one', 'filter', 'map']);
const CONVERSIONS = new Set(['int', 'uint', 'double']);
const TIMES: Record<string, string[]> = {
  timestamp: ['2020-01-01T12:00:00Z', '2040-01-01T12:00:00Z'],
  duration: ['1s', '1000h'],
};

export function hintsFor(schema: Schema): Map<string, Hint> {
  const hints = new Map<string, Hint>();
  const demandsOn = (field: string): Hint => ({
    ...hints.get(field),
    type: schema.data.get(field),
  });
  const read = (source: string, wanted: Hint, hasFallback = false): void =>
    new HintReader(hints, hasFallback).read(syntaxOf(source), wanted);

  const tasks = schema.nets.flatMap((net) => net.tasks);
  for (const task of tasks) {
    for (const { when } of task.next) if (when !== undefined) read(when, BOOLEAN, hasDefault(task));
  }
  for (let pass = 0; pass < PASSES; pass++) {
    for (const { set, each } of tasks) {
      for (const { field, expression } of set) read(expression, demandsOn(field), true);
      if (each) read(each.in, { kind: 'array', item: demandsOn(each.as) });
    }
  }
  return hints;
}

function hasDefault({ next }: Task): boolean {
  return next.some(({ when }) => when === undefined);
}

/** Passes what is wanted of an expression down to the fields from which it is computed. */
class HintReader {
  constructor(
    private readonly hints: Map<string, Hint>,
    /** Whether a value that equals no literal has a branch to take. If not, none is proposed. */
    private readonly hasFallback: boolean,
  ) {}

  read(node: ASTNode | undefined, wanted: Hint): void {
    switch (node?.op) {
      case 'id':
        this.hints.set(node.args, merge(this.hints.get(node.args), wanted));
        return;
      case '.':
      case '.?':
        this.#readProperty(...node.args, wanted);
        return;
      case '[]':
      case '[?]':
        this.#readIndex(...node.args, wanted);
        return;
      case '&&':
      case '||':
        for (const operand of node.args) this.read(operand, BOOLEAN);
        return;
      case '!_':
        new HintReader(this.hints, true).read(node.args, BOOLEAN);
        return;
      case '?:':
        node.args.forEach((part, index) => this.read(part, index === 0 ? BOOLEAN : wanted));
        return;
      case '==':
      case '!=':
        this.#readPair(node.args, (other) =>
          equalTo([other], this.hasFallback || node.op === '!='),
        );
        return;
      case '<':
      case '<=':
      case '>':
      case '>=':
        this.#readPair(node.args, around);
        return;
      case 'in':
        this.#readMembership(...node.args);
        return;
      case '+':
      case '-':
      case '*':
      case '/':
      case '%':
        this.#readPair(node.args, (other) => operand(node.op, other, wanted));
        return;
      case '-_':
        this.read(node.args, NUMBER);
        return;
      case 'call':
        this.#readCall(...node.args, wanted);
        return;
      case 'rcall':
        this.#readCall(node.args[0], [node.args[1], ...node.args[2]], wanted);
        return;
      case 'list':
        for (const item of node.args) this.read(item, wanted.item ?? {});
        return;
      case 'map':
        for (const part of node.args.flat()) this.read(part, {});
        return;
      default:
    }
  }

  #readProperty(owner: ASTNode, name: string, wanted: Hint): void {
    this.read(owner, { kind: 'object', properties: new Map([[name, wanted]]) });
  }

  #readIndex(owner: ASTNode, index: ASTNode, wanted: Hint): void {
    const key = literalOf(index);
    if (typeof key === 'string') this.#readProperty(owner, key, wanted);
    else this.read(owner, { kind: 'array', item: wanted, sizes: key ? [Number(key) + 1] : [] });
  }

  /** Each operand is read in the light of the other's value, if that is a literal. */
  #readPair([left, right]: [ASTNode, ASTNode], against: (other: Json | undefined) => Hint): void {
    this.read(left, against(literalOf(right)));
    this.read(right, against(literalOf(left)));
  }

  #readMembership(member: ASTNode, collection: ASTNode): void {
    const choices = literalOf(collection);
    if (Array.isArray(choices)) this.read(member, equalTo(choices, this.hasFallback));
    else
      this.read(collection, {
        kind: 'array',
        item: equalTo([literalOf(member)], this.hasFallback),
      });
  }

  /** A method's receiver counts as its first argument. */
  #readCall(name: string, [subject, ...rest]: ASTNode[], wanted: Hint): void {
    const [argument, ...body] = rest;
    if (name === 'size') {
      this.read(subject, { sizes: wanted.values ?? [] });
    } else if (name === 'has') {
      this.read(subject, { optional: true });
    } else if (name === 'orValue') {
      this.read(subject, { ...wanted, optional: true });
    } else if (CONVERSIONS.has(name)) {
      this.read(subject, { ...NUMBER, values: wanted.values });
    } else if (Object.hasOwn(TIMES, name)) {
      this.read(subject, { kind: 'string', values: TIMES[name] });
    } else if (TEXT_TESTS.has(name)) {
      this.read(subject, { ...equalTo([literalOf(argument)], this.hasFallback), kind: 'string' });
    } else if (QUANTIFIERS.has(name) && argument?.op === 'id') {
      const item = this.#readBody(
        argument.args,
        body,
        name === 'map' ? (wanted.item ?? {}) : BOOLEAN,
      );
      this.read(subject, { kind: 'array', item });
    } else {
      for (const part of [subject, ...rest]) this.read(part, {});
    }
  }

  /** Returns what the body wants of its variable, which hides any field of that name. */
  #readBody(variable: string, body: ASTNode[], wanted: Hint): Hint | undefined {
    const hidden = this.hints.get(variable) ?? {};
    this.hints.delete(variable);
    for (const part of body) this.read(part, wanted);
    const hint = this.hints.get(variable);
    this.hints.set(variable, hidden);
    return hint;
  }
}

function equalTo(literals: (Json | undefined)[], mayDiffer: boolean): Hint {
  const values = literals.filter((value) => value !== undefined && value !== null);
  const others = values.flatMap((value): Json[] => {
    if (typeof value === 'number') return [value + 1];
    return typeof value === 'boolean' ? [!value] : typeof value === 'string' ? [OTHER] : [];
  });
  return {
    kind: kindOf(values[0]),
    values: mayDiffer ? [...values, ...others] : values,
    optional: literals.includes(null),
  };
}

function around(bound: Json | undefined): Hint {
  if (typeof bound === 'string') return { kind: 'string', values: ['', bound, `${bound}z`] };
  if (typeof bound !== 'number') return NUMBER;
  const near = Number.isInteger(bound) ? [bound - 1, bound + 1] : [bound / 2, bound * 1.125];
  return { ...NUMBER, values: [bound, ...near] };
}

function operand(operator: string, other: Json | undefined, { kind, values = [] }: Hint): Hint {
  const shared = operator === '+' ? (kindOf(other) ?? kind ?? 'number') : 'number';
  if (shared !== kind) return { kind: shared };
  // Adding a literal leaves a value near its bound. Anything else may carry it far beyond.
  const staysNear = other !== undefined && '+-'.includes(operator);
  const needsSmall = shared === 'number' && values.length > 0 && !staysNear;
  return { kind, values: needsSmall ? [...values, 1] : values };
}

function literalOf(node: ASTNode | undefined): Json | undefined {
  if (node?.op === 'list') return node.args.map((item) => literalOf(item) ?? null);
  const negated = node?.op === '-_' && literalOf(node.args);
  if (typeof negated === 'number') return -negated;
  if (node?.op !== 'value') return undefined;
  if (typeof node.args === 'bigint') return Number(node.args);
  return typeof node.args === 'object' && node.args !== null ? undefined : node.args;
}

function kindOf(value: Json | undefined): Kind | undefined {
  if (value === undefined || value === null) return undefined;
  return Array.isArray(value) ? 'array' : (typeof value as Kind);
}

function merge(a: Hint = {}, b: Hint = {}): Hint {
  const names = union([...(a.properties?.keys() ?? [])], [...(b.properties?.keys() ?? [])]);
  return {
    kind: a.kind ?? b.kind,
    values: union(a.values, b.values),
    sizes: (a.sizes ?? b.sizes) && union(a.sizes, b.sizes),
    optional: a.optional === true || b.optional === true,
    type: a.type ?? b.type,
    item: (a.item ?? b.item) && merge(a.item, b.item),
    properties: new Map(
      names.map((name) => [name, merge(a.properties?.get(name), b.properties?.get(name))]),
    ),
  };
}

function union<T>(a: T[] = [], b: T[] = []): T[] {
  return [...new Set([...a, ...b])];
}
