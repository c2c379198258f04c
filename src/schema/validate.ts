import { collectionDepths, netsUnder } from './dataflow.js';
import { compileField, elementSchema } from './field-types.js';
import { Findings } from './findings.js';
import { targetsOf } from './graph.js';
import { MAX_ROLES, MAX_SUBNET_DEPTH, MAX_TASKS } from './limits.js';
import type { Schema } from './model.js';
import { netPath, type Problem } from './problem.js';
import { validateCaseRules, validateRecovery } from './validate-recovery.js';
import { validateTask } from './validate-task.js';

/** Finds the mistakes that show without running the schema. */
export function validate(schema: Schema): Problem[] {
  const problems: Problem[] = [];
  const root = new Findings(schema, schema.nets[0], problems);
  const taskCount = schema.nets.reduce((count, { tasks }) => count + tasks.length, 0);
  if (taskCount > MAX_TASKS || schema.roles.length > MAX_ROLES) {
    const message = `A schema may have ${MAX_TASKS} tasks and ${MAX_ROLES} roles at most.`;
    root.report('too-large', ['tasks'], message, 'Split it into several schemas.');
    return problems;
  }

  validateData(root);
  validateCaseRules(root);
  const used = netsUnder(schema, schema.nets[0]);
  for (const net of schema.nets) {
    validateNet(new Findings(schema, net, problems));
    if (!used.has(net)) {
      const fix = `Give a task "net: ${String(net.name)}", or remove it.`;
      root.report('unused-net', netPath(net), `No task runs the net "${String(net.name)}".`, fix);
    }
  }
  return problems;
}

function validateData(findings: Findings): void {
  const { schema } = findings;
  for (const key of ['input', 'output'] as const) {
    for (const field of schema[key]) findings.expect('field', field, [key, field]);
  }
  for (const [field, type] of schema.data) {
    try {
      compileField(type);
    } catch (error) {
      const message = `The type of "${field}" is not usable: ${(error as Error).message}.`;
      const fix =
        'Write JSON Schema 2020-12, and leave out keywords and formats that it cannot check. Notes go in `description`.';
      findings.report('field-type', ['data', field], message, fix);
    }
  }
  for (const [net, fields] of collectionDepths(schema, MAX_SUBNET_DEPTH)) {
    for (const [field, depths] of fields) {
      const type = schema.data.get(field) ?? true;
      const types = [...depths].map((depth) => elementSchema(type, depth));
      if (new Set(types.map((one) => JSON.stringify(one === true ? {} : one))).size === 1) continue;
      const message = `In this net, "${field}" is a whole list in some runs and an element in others.`;
      findings.report(
        'field-type',
        netPath(net),
        message,
        'Use two fields, or give it the type {}.',
      );
    }
  }
}

function validateNet(findings: Findings): void {
  const { net } = findings;
  findings.expect('task or place', net.start, netPath(net, 'start'));
  findings.expect('role', net.manager, netPath(net, 'manager'));
  for (const { name, next } of net.places) {
    const path = netPath(net, 'places', name);
    if (findings.knows('task', name)) {
      findings.report('name-clash', path, `"${name}" is both a task and a place.`, 'Rename one.');
    }
    for (const task of next) findings.expect('task', task, [...path, 'next', task]);
  }

  const incoming = new Map<string, number>();
  const targets = [[net.start], ...net.places.map(({ next }) => next), ...net.tasks.map(targetsOf)];
  for (const name of targets.flat()) incoming.set(name, (incoming.get(name) ?? 0) + 1);
  for (const task of net.tasks) validateTask(findings, task, incoming.get(task.name) ?? 0);
  validateRecovery(findings);
}
