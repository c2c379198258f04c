import { MAX_SUBNET_DEPTH } from '../../schema/limits.js';

/**
 * A scope is a case, one run of a subnet, or all the runs of one composite task (a brood). Its
 * name is a path, so that any participant can tell who manages it and what lies within it:
 *
 *     ""                             the case
 *     "/NET:MANAGER:WORK:OPEN"       a brood; OPEN is 1 if completions may add items to it
 *     "/NET:MANAGER:WORK:OPEN/3"     its fourth run
 */
export type Scope = string;

export const ROOT: Scope = '';

export interface Caller {
  net: number;
  manager: string;
  /** The composite task's work, and the scope in which that runs. */
  work: string;
  scope: Scope;
  open: boolean;
}

const NO_SCOPES: readonly Scope[] = [];
const BROOD = String.raw`/\d{1,6}:[^/:]{1,128}:[0-9a-f]{16}:[01]`;
const WELL_FORMED = new RegExp(`^(${BROOD}/\\d{1,6}){0,${MAX_SUBNET_DEPTH}}(${BROOD})?$`);

export function isScope(text: string): boolean {
  return text === ROOT || WELL_FORMED.test(text);
}

export function broodScope({ scope, net, manager, work, open }: Caller): Scope {
  return `${scope}/${net}:${manager}:${work}:${Number(open)}`;
}

export function runScope(brood: Scope, index: number): Scope {
  return `${brood}/${index}`;
}

export function isBrood(scope: Scope): boolean {
  return scope.lastIndexOf(':') > scope.lastIndexOf('/');
}

/** The task that opened a brood or run. The case has none. */
export function callerOf(scope: Scope): Caller | undefined {
  if (scope === ROOT) return undefined;
  const from = scope.lastIndexOf('/', scope.lastIndexOf(':'));
  const [net, manager = '', work = '', open] = scope.slice(from + 1).split(/[:/]/);
  return { net: Number(net), manager, work, scope: scope.slice(0, from), open: open === '1' };
}

/** The nearest multiple-instance task around a scope to which items may be added. */
export function openCallerOf(scope: Scope): Caller | undefined {
  const caller = callerOf(scope);
  return !caller || caller.open ? caller : openCallerOf(caller.scope);
}

export function netOf(scope: Scope): number {
  return callerOf(scope)?.net ?? 0;
}

/** A scope and those around it, but for the case. */
export function lineage(scope: Scope): readonly Scope[] {
  if (scope === ROOT) return NO_SCOPES;
  const scopes = [];
  for (let end = scope.length; end > 0; end = scope.lastIndexOf('/', end - 1)) {
    scopes.push(scope.slice(0, end));
  }
  return scopes;
}

export function depthOf(scope: Scope): number {
  return Math.ceil(lineage(scope).length / 2);
}

/** The work in the root net that this work is, or runs beneath. */
export function rootWorkOf(scope: Scope, work: string): string {
  return callerOf(lineage(scope).at(-1) ?? ROOT)?.work ?? work;
}
