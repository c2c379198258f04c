/**
 * Releases a set of undos, latest first. No partition knows that order, so each role says what it
 * has done and what came before it, by id alone. Work from parallel branches is undone in parallel.
 */
import {
  type Chore,
  type End,
  Recall,
  type Recalled,
  type Round,
  type UndoRef,
  type Unwinding,
  Work,
} from '#proto';
import { reachable } from '../../schema/analysis/digraph.js';
import { announceEnd } from '../agents/enacter.js';
import { stopLingering } from '../agents/results.js';
import { runsOf } from '../agents/subnets.js';
import { prepare } from '../agents/task-agent.js';
import { move } from '../agents/work.js';
import type { Scope } from '../case/scope.js';
import { noteRolledBack } from '../operations/procedures.js';
import type { Step } from '../step.js';

/** Holds a task back until the work that it `undoes` is undone. */
export function unwind(step: Step, work: Work, { tasks, roles }: Unwinding): void {
  step.replayable = false;
  move(step, work, Work.State.UNWINDING);
  openRound(
    step,
    { round: work.id, kind: Recall.Kind.NAMED, scope: work.scope, tasks, works: [] },
    roles,
  );
}

/** The flow has gone on after a threshold, and its scope stays open until this is done. */
export function undoSurplus(step: Step, work: Work, kept: Scope[]): void {
  move(step, work, Work.State.DETACHED);
  const scope = runsOf(step, work);
  const recall = { round: work.id, kind: Recall.Kind.SURPLUS, scope, tasks: [], works: kept };
  openRound(step, recall, step.plan.task(work.task).call?.each?.undoers ?? []);
}

export function openRound(
  step: Step,
  recall: Recall,
  roles: string[],
  end: End | null = null,
): void {
  const awaited = [...new Set(roles.map((role) => step.plan.orgOf(role)))];
  const round = {
    id: recall.round,
    kind: recall.kind,
    awaited,
    remaining: 0,
    end,
    since: step.now,
  };
  step.state.rounds.put(round);
  for (const org of awaited) step.sendToOrg(org, 'recall', recall);
  if (awaited.length === 0) finish(step, round);
}

/** Undos that are under way still finish. */
export function dropRound({ state }: Step, id: string): void {
  if (!state.rounds.get(id)) return;
  state.rounds.delete(id);
  for (const chore of state.chores.inGroup(id)) state.chores.delete(chore.id);
}

export function receiveRecalled(step: Step, { round: id, deeds }: Recalled, org: string): void {
  const round = step.state.rounds.get(id);
  if (!round?.awaited.includes(org)) return;
  round.awaited = round.awaited.filter((other) => other !== org);
  step.state.rounds.put(round);
  for (const deed of deeds)
    step.state.chores.put({ id: choreId(id, deed.id), round: id, org, deed, blockers: 0 });
  if (round.awaited.length === 0) order(step, round);
}

export function receiveUndone(step: Step, { round: id, deed }: UndoRef, org: string): void {
  const [round, chore] = [step.state.rounds.get(id), step.state.chores.get(choreId(id, deed))];
  if (!round || chore?.org !== org || chore.blockers > 0 || round.awaited.length > 0) return;
  chore.deed.wanted = false;
  release(step, round, [chore]);
}

function order(step: Step, round: Round): void {
  const chores = step.state.chores.inGroup(round.id);
  const before = (chore: Chore): Chore[] => predecessors(step, chore);
  for (const { deed } of reachable(
    chores.filter((chore) => chore.deed.final),
    before,
  ))
    deed.wanted = false;
  for (const earlier of chores.flatMap(before)) earlier.blockers++;
  for (const chore of chores) step.state.chores.put(chore);
  round.remaining = chores.length;
  release(
    step,
    round,
    chores.filter(({ blockers }) => blockers === 0),
  );
}

/** Work that is not to be undone only passes the turn on to what came before it. */
function release(step: Step, round: Round, free: Chore[]): void {
  for (const chore of free) {
    if (chore.deed.wanted) {
      step.sendToOrg(chore.org, 'undo', { round: round.id, deed: chore.deed.id });
      continue;
    }
    step.state.chores.delete(chore.id);
    round.remaining--;
    for (const earlier of predecessors(step, chore)) {
      if (--earlier.blockers === 0) free.push(earlier);
      step.state.chores.put(earlier);
    }
  }
  step.state.rounds.put(round);
  if (round.remaining === 0) finish(step, round);
}

function finish(step: Step, { id, kind, end }: Round): void {
  step.state.rounds.delete(id);
  const work = step.state.work.get(id);
  if (end) announceEnd(step, end);
  else if (kind === Recall.Kind.ROLLED_BACK) noteRolledBack(step);
  else if (work && kind === Recall.Kind.SURPLUS) stopLingering(step, work);
  else if (work) prepare(step, Object.assign(work, { unwound: true }));
}

function predecessors({ state }: Step, { round, deed }: Chore): Chore[] {
  return deed.after.flatMap((id) => state.chores.get(choreId(round, id)) ?? []);
}

function choreId(round: string, deed: string): string {
  return `${round} ${deed}`;
}
