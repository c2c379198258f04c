import { compileExpression, type Expression, isReserved } from './expression.js';
import type { Findings } from './findings.js';
import { type Path, suggest } from './problem.js';

export interface Usage {
  /** The fields that it may name, and what to do about another. By default it may name any. */
  visible?: { fields: string[]; owner: string; listedIn: 'reads' | 'input' };
  /** The CEL types that it may give. */
  gives?: [name: string, ...types: string[]];
  /** Whether it may ask about the past. */
  hasHistory?: boolean;
}

export function validateExpression(
  findings: Findings,
  source: string,
  path: Path,
  usage: Usage,
): void {
  const { visible, gives, hasHistory = false } = usage;
  const report = (message: string, fix: string): void =>
    findings.report('expression', path, message, fix);
  let expression: Expression;
  try {
    expression = compileExpression(source);
  } catch (error) {
    report(`${(error as Error).message}.`, 'Write it in CEL, as in total > 100 && kind == "rush".');
    return;
  }
  const { type, fields, earlier, counted } = expression;
  if (gives && ![...gives, 'dyn'].some((allowed) => type.startsWith(allowed))) {
    report(`\`${source}\` gives a value of type ${type}.`, `Make it give a ${gives[0]}.`);
  }
  if (!hasHistory && earlier.length + counted.length > 0) {
    report(
      'Only guards and "set" can ask about the past.',
      'Put the answer in a field with "set".',
    );
  }
  for (const task of counted) findings.expect('task', task, path);

  for (const name of new Set([...fields, ...earlier])) {
    const declared = findings.knows('field', name);
    if (isReserved(name)) {
      if (declared) report(`CEL keeps the name "${name}" for itself.`, 'Rename the field.');
    } else if (!declared) {
      const otherwise = `For text, write '"${name}"'. For a field, declare it.`;
      report(`There is no field "${name}".`, suggest(name, visible?.fields ?? [], otherwise));
    } else if (visible && !visible.fields.includes(name)) {
      report(
        `"${visible.owner}" uses "${name}", which it does not read.`,
        `Add it to "${visible.listedIn}".`,
      );
    }
  }
}
