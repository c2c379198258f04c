import type { Schema } from '../model.js';
import { netPath, type Path, type Problem, type Verdict } from '../problem.js';
import { Budget, LimitReached } from './budget.js';
import { checkGrowth } from './checks/growth.js';
import { checkCancelledOrJoins, checkUnstatedJoins } from './checks/joins.js';
import { checkMutexes } from './checks/mutexes.js';
import { checkParallelWrites } from './checks/parallel-writes.js';
import { checkProgress } from './checks/progress.js';
import { checkRecursion } from './checks/recursion.js';
import { checkUnwritten } from './checks/unwritten.js';
import { NetAnalysis } from './net-analysis.js';

/** The most search steps for one round of checks. */
const CHECK_LIMIT = 40_000_000;

interface Check {
  /** Completes "The search for ...". */
  subject: string;
  path: Path;
  run(budget: Budget): Iterable<Problem>;
}

export interface Soundness {
  verdict: Verdict;
  problems: Problem[];
}

/** Checks a valid schema. A problem is reported only if certain, and `sound` only if proved. */
export function checkSoundness(schema: Schema, limit: number = CHECK_LIMIT): Soundness {
  const checks = checksOf(schema);
  // A brief first round keeps one hard search from delaying a problem that is easy to find.
  const brief = runChecks(checks, Math.ceil(limit / 8));
  return brief.verdict === 'inconclusive' ? runChecks(checks, limit) : brief;
}

function runChecks(checks: Check[], limit: number): Soundness {
  const total = new Budget(limit);
  const problems: Problem[] = [];
  const doubts: Problem[] = [];
  for (const check of checks) {
    // No one search may use up all that is left, or it could hide what the others would find.
    const budget = new Budget(Math.ceil(total.left / 2), total);
    try {
      for (const problem of check.run(budget)) {
        problems.push(problem);
        total.windDown();
      }
    } catch (error) {
      if (!(error instanceof LimitReached)) throw error;
      doubts.push(limitProblem(check, error));
    }
  }
  if (problems.length > 0) return { verdict: 'unsound', problems };
  return { verdict: doubts.length > 0 ? 'inconclusive' : 'sound', problems: doubts };
}

function checksOf(schema: Schema): Check[] {
  const nets = schema.nets.map((net) => new NetAnalysis(net));
  const forEachNet = (
    subject: string,
    run: (net: NetAnalysis, budget: Budget) => Iterable<Problem>,
  ): Check[] =>
    nets.map((net) => ({
      subject,
      path: netPath(net.net, 'tasks'),
      run: (budget) => run(net, budget),
    }));
  const acrossNets = (subject: string, run: typeof checkMutexes): Check => ({
    subject,
    path: ['nets'],
    run: (budget) => run(schema, nets, budget),
  });
  // Growth comes first: a net that grows without end would run the other searches to their limit.
  return [
    ...forEachNet('unbounded growth', checkGrowth),
    ...forEachNet('deadlocks and dead tasks', (net, budget) => checkProgress(schema, net, budget)),
    ...forEachNet('unstated joins', checkUnstatedJoins),
    ...forEachNet('OR-joins that fire twice', checkCancelledOrJoins),
    ...forEachNet('parallel writes', checkParallelWrites),
    acrossNets('endless recursion', checkRecursion),
    acrossNets('mutex deadlocks', checkMutexes),
    ...forEachNet('unwritten fields', (net, budget) => checkUnwritten(schema, net, budget)),
  ];
}

function limitProblem({ subject, path }: Check, { limit }: LimitReached): Problem {
  return {
    code: 'limit-reached',
    message: `The search for ${subject} stopped at its limit of ${limit} steps.`,
    fix: 'Move parallel branches that race or are cancelled together into subnets, which are checked one by one.',
    path,
  };
}
