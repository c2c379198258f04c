/**
 * A rollback or migration, as the initiator leads it. All pause until no frame is on its way; each
 * says what it would change and what it objects to; and then all change, or none does.
 */
import { type Finding, Order, type Procedure, Recall, type Report, type Traffic } from '#proto';
import { TuttiError } from '../../api/errors.js';
import type { ChangeReport, ChangeRequest } from '../../api/operations.js';
import { isUnderWay } from '../agents/enacter.js';
import { digest } from '../case/ids.js';
import { ROOT } from '../case/scope.js';
import type { Step } from '../step.js';
import { dropRound, openRound } from '../undo/rounds.js';
import { demandInitiator, demandOwner, petitionOf } from './authority.js';
import { migrationFor, planMigration } from './migration.js';
import { chooseRollback, reopenRun, veil } from './rollback.js';

const { PAUSE, SURVEY, PREPARE, APPLY, RESUME } = Order.Step;

/** A case has one at a time. */
const ID = 'procedure';
const GIVE_UP_AFTER_MS = 15_000;
const ASK_AGAIN_AFTER_MS = 50;

export function beginProcedure(step: Step, request: ChangeRequest): void {
  const what = request.kind === 'rollback' ? 'roll it back' : 'migrate it';
  demandInitiator(step, what);
  demandOwner(step, request, what);
  if (!isUnderWay(step)) throw new TuttiError('conflict', 'The case has ended, or is ending.');
  if (step.state.procedures.size > 0)
    throw new TuttiError('conflict', 'The case is already being rolled back or migrated.');

  const order: Order = {
    wave: digest(`${step.now} ${step.state.journalBytes} ${step.state.traffic.sent}`),
    step: PAUSE,
    petition: petitionOf(request),
    rollback:
      request.kind === 'rollback' ? { task: request.to.split('/').at(-1) ?? '', works: [] } : null,
    migration: request.kind === 'migrate' ? planMigration(step, request.version) : null,
  };
  const [apply, force] = [
    request.apply === true,
    request.kind === 'rollback' && request.force === true,
  ];
  const blank = { awaited: [], reports: [], traffic: null, findings: [], dueAt: null };
  command(step, { id: ID, order, apply, force, since: step.now, ...blank }, PAUSE);
}

export function receiveReport(step: Step, report: Report, from: string): void {
  const procedure = step.state.procedures.get(ID);
  if (procedure?.order.wave !== report.wave || !procedure.awaited.includes(from)) return;
  procedure.awaited = procedure.awaited.filter((org) => org !== from);
  for (const finding of report.findings) finding.org = from;
  procedure.reports.push(report);
  step.state.procedures.put(procedure);
  if (procedure.awaited.length === 0) proceed(step, procedure);
}

export function wakeProcedure(step: Step, procedure: Procedure): void {
  const { awaited, since } = procedure;
  if (step.now < since + GIVE_UP_AFTER_MS) command(step, procedure, PAUSE);
  else if (awaited.length > 0) abortProcedure(step, `${awaited.join(' and ')} did not answer`);
  else abortProcedure(step, 'frames between two partners do not arrive');
}

/** Once the change is made, only the end of the whole case cuts the rest short. */
export function abortProcedure(step: Step, subject: string): void {
  const procedure = step.state.procedures.get(ID);
  if (!procedure) return;
  dropRound(step, ID);
  procedure.findings.push({ kind: 'objection', org: step.org, subject });
  finish(step, procedure, procedure.order.step === APPLY);
}

export function noteRolledBack(step: Step): void {
  const procedure = step.state.procedures.get(ID);
  if (procedure) finish(step, procedure, true);
}

function proceed(step: Step, procedure: Procedure): void {
  const { order, reports } = procedure;
  if (order.step !== APPLY && !isUnderWay(step)) {
    abortProcedure(step, 'the case is ending');
  } else if (order.step === PAUSE) {
    awaitRest(step, procedure);
  } else if (order.step === SURVEY) {
    if (order.migration) order.migration.writes = reports.flatMap(({ writes }) => writes);
    if (order.rollback)
      order.rollback.works = chooseRollback(reports.flatMap(({ causes }) => causes));
    if (order.rollback?.works.length !== 0) command(step, procedure, PREPARE);
    else
      abortProcedure(
        step,
        `"${order.rollback.task}" has not started in this case's root net, on its present version`,
      );
  } else if (order.step === PREPARE) {
    decide(step, procedure);
  } else if (order.rollback) {
    const { works } = order.rollback;
    reopenRun(
      step,
      works,
      reports.flatMap(({ credit }) => credit ?? []),
    );
    const recall = { round: ID, kind: Recall.Kind.ROLLED_BACK, scope: ROOT, tasks: [], works };
    openRound(step, recall, step.plan.enactment?.undoers ?? []);
  } else {
    finish(step, procedure, true);
  }
}

/** All is at rest once two counts in a row find the same number of frames sent and received. */
function awaitRest(step: Step, procedure: Procedure): void {
  const total = (side: 'sent' | 'received'): number =>
    procedure.reports.reduce((sum, { traffic }) => sum + traffic[side], 0);
  const traffic: Traffic = { sent: total('sent'), received: total('received') };
  const isBalanced = traffic.sent === traffic.received;
  const isAtRest = isBalanced && procedure.traffic?.received === traffic.sent;
  procedure.traffic = traffic;
  if (isBalanced) command(step, procedure, isAtRest ? SURVEY : PAUSE);
  else procedure.dueAt = step.now + ASK_AGAIN_AFTER_MS;
}

function decide(step: Step, procedure: Procedure): void {
  const { apply, force, reports } = procedure;
  procedure.findings = reports.flatMap(({ findings }) => findings);
  const has = (kind: Finding['kind']): boolean =>
    procedure.findings.some((finding) => finding.kind === kind);
  if (!apply || has('objection')) finish(step, procedure, false);
  else if (has('no-undo') && !force)
    abortProcedure(step, 'some work has no undo, and would stay done: use force to go ahead');
  else command(step, procedure, APPLY);
}

function command(step: Step, procedure: Procedure, next: Order.Step): void {
  const { wave, petition, rollback, migration } = procedure.order;
  const order = { wave: digest(wave), step: next, petition, rollback, migration };
  const awaited = [...step.plan.orgsIn(0)];
  const dueAt = next === APPLY ? null : procedure.since + GIVE_UP_AFTER_MS;
  step.state.procedures.put(Object.assign(procedure, { order, awaited, reports: [], dueAt }));
  for (const org of awaited)
    step.sendToOrg(org, 'order', {
      ...order,
      rollback: rollback && { ...rollback, task: veil(step, rollback.task) },
      migration: migration && migrationFor(migration, org),
    });
}

function finish(step: Step, { order, findings }: Procedure, applied: boolean): void {
  step.state.procedures.delete(ID);
  const migration = applied && order.migration ? { ...order.migration, writes: [] } : null;
  const resume = { wave: '', step: RESUME, petition: order.petition, rollback: null, migration };
  for (const org of step.plan.orgsIn(0)) step.sendToOrg(org, 'order', resume);
  const report = {
    applied,
    findings: findings.map(({ kind, org, subject }) => ({ kind, org, subject })),
  } as ChangeReport;
  step.notices.push({ kind: 'changed', caseId: step.state.id, report });
}
