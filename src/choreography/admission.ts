/** Checks a partner's frame against the partition: this sender, in this role, on this flow. */
import {
  type Frame,
  Order,
  type Petition,
  Recall,
  type Result,
  type Source,
  Status,
  type Stop,
  type Token,
  type Value,
  type WorkRef,
} from '#proto';
import { messageOf } from '../api/errors.js';
import { checkJson } from '../schema/json.js';
import { MAX_INSTANCES } from '../schema/limits.js';
import { regionId, tokenId } from './agents/region.js';
import { exceeds, isCredit } from './case/credit.js';
import { checkSize } from './case/data.js';
import { fieldOf, isWorkId } from './case/ids.js';
import { isBrood, isScope, netOf, openCallerOf, ROOT, type Scope } from './case/scope.js';
import { type Body, type Message, messageIn, type MessageKind, scopeOf } from './messages.js';
import { migrationFindings } from './operations/fit.js';
import type { Step } from './step.js';

const MAX_PETITION_LENGTH = 4000;

type Check<Kind extends MessageKind> = (step: Step, body: Body<Kind>, from: string) => void;

/** Says why the frame must be refused, if it must. It changes nothing. */
export function objectionTo(step: Step, frame: Frame, from: string): string | undefined {
  try {
    for (const value of frame.values) checkValue(step, value, from);
    const message = messageIn(frame);
    if (message) checkMessage(step, message, from);
    else demand(frame.values.length > 0, 'it holds nothing that this version understands');
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

const CHECKS: { [Kind in MessageKind]: Check<Kind> } = {
  token: checkToken,
  offer: (step, { ref }, from) => checkFromManager(step, ref, from),
  grant: checkFromManager,
  withdraw: checkVerdict,
  accept(step, { ref, credit }, from) {
    checkVerdict(step, ref, from);
    if (credit !== null) checkCredit(credit);
  },
  claim: checkFromTaskAgent,
  withdrawn: (step, { ref }, from) => checkFromTaskAgent(step, ref, from),
  result: checkResult,
  spent(step, { scope, credit }, from) {
    checkReport(step, scope, from);
    checkCredit(credit);
    const run = step.state.runs.get(scope);
    demand(!run || !exceeds(credit, run.outstanding), 'it returns more credit than is outstanding');
  },
  parked(step, { scope, role, credit }, from) {
    checkReport(step, scope, from);
    checkSender(step, from, role);
    checkCredit(credit);
  },
  probe(step, { scope, region }, from) {
    checkSender(step, from, step.plan.managerOf(scope));
    step.plan.managerOfRegion(region);
  },
  stop: checkStop,
  stopped: (step, { scope }, from) => checkReport(step, scope, from),
  more(step, { ref, role, items }, from) {
    const caller = openCallerOf(ref.scope);
    demand(caller && step.isMine(caller.manager), 'no task here is open for more items');
    demand(step.plan.net(caller.net).roles.includes(role), 'the role has no part in that task');
    checkSender(step, from, role);
    checkSize(items);
    for (const item of items) checkJson(JSON.parse(item), 'more');
  },
  added: (step, { scope }, from) => checkSender(step, from, openCallerOf(scope)?.manager ?? ''),
  alert(step, { scope, id, role }, from) {
    checkReport(step, scope, from);
    demand(isWorkId(id), 'its id is malformed');
    step.plan.orgOf(role);
  },
  end: checkFromInitiator,
  refusal(step, _refusal, from) {
    const { told } = step.state.standing;
    if (!told.includes(from)) checkSender(step, from, step.plan.initiator);
  },
  escalate(step, { scope, code }, from) {
    checkReport(step, scope, from);
    demand(step.plan.net(netOf(scope)).catches.includes(code), 'no task above takes that error');
  },
  recall(step, { kind, tasks }, from) {
    if (kind === Recall.Kind.NAMED || kind === Recall.Kind.SURPLUS)
      checkSender(step, from, ...step.plan.recallers);
    else checkFromInitiator(step, null, from);
    for (const id of tasks)
      if (step.plan.tasks.has(id))
        checkSender(step, from, ...(step.plan.task(id).undo?.askers ?? []));
  },
  undo(step, { deed }, from) {
    const { undo } = step.plan.task(step.state.effects.get(deed)?.task ?? 0);
    demand(undo, 'that work has no undo');
    checkSender(step, from, step.plan.initiator, ...undo.askers);
  },
  compensate(step, { deed, task, role, outcome, output }, from) {
    const { compensates, reads } = step.plan.task(task);
    checkSender(step, from, ...compensates.filter((each) => each === role));
    demand(isWorkId(deed) && ['done', 'failed', 'unknown'].includes(outcome), 'it is malformed');
    demand(
      output.every((field) => reads.includes(field)),
      'it names a field that the undo does not read',
    );
  },
  compensated(step, { deed }, from) {
    checkSender(
      step,
      from,
      step.plan.task(step.state.effects.get(deed)?.task ?? 0).undo?.role ?? '',
    );
  },
  cancel(step, petition, from) {
    checkSender(
      step,
      from,
      ...step.plan.cancelRules.flatMap(({ by, judge }) => (step.isMine(judge) ? by : [])),
    );
    checkPetition(petition);
  },
  denied(step, petition, from) {
    checkSender(step, from, ...step.plan.cancelRules.map(({ judge }) => judge));
    checkPetition(petition);
  },
  ask(step, petition, from) {
    demand(step.plan.orgs.has(from), `${from} has no part in this case here`);
    checkPetition(petition);
  },
  pause: checkFromInitiator,
  order(step, { step: stage, migration }, from) {
    checkFromInitiator(step, null, from);
    if (stage !== Order.Step.APPLY) return;
    demand(step.state.standing.pauses.includes('procedure'), 'the case is not paused');
    const findings = migration ? migrationFindings(step, migration) : [];
    demand(
      findings.every(({ kind }) => kind !== 'objection'),
      'this organization has objected to it',
    );
  },
  report(step, { credit }, from) {
    checkReport(step, ROOT, from);
    if (credit !== null) checkCredit(credit);
  },
  // These are taken only from an organization that was asked, or are answered with what it may know.
  recalled: () => undefined,
  undone: () => undefined,
  inquiry: () => undefined,
  account: () => undefined,
};

function checkMessage<Kind extends MessageKind>(
  step: Step,
  message: Message<Kind>,
  from: string,
): void {
  const scope = scopeOf(message.body);
  demand(isScope(scope), 'its scope is malformed');
  // The receiver may have no part in the net that adds items, or that asks after its final work.
  if (message.kind !== 'more' && message.kind !== 'recall') {
    const { managers } = step.plan.net(netOf(scope));
    demand(managers.includes(step.plan.managerOf(scope)), 'its scope names the wrong manager');
  }
  CHECKS[message.kind](step, message.body, from);
}

function checkValue(step: Step, { id, json, parts }: Value, from: string): void {
  const { name, writers, depth, checks } = step.plan.field(fieldOf(id));
  if (!step.plan.holds(from, ...writers)) throw new Error(`${from} may not write "${name}"`);
  if (json === null) {
    demand(depth > 0 && parts.length <= MAX_INSTANCES, `"${name}" is no collected list`);
    return;
  }
  checkSize([json]);
  const value: unknown = JSON.parse(json);
  checkJson(value, name);
  if (checks.some((check) => check(value, name) === undefined)) return;
  throw new Error(checks[0]?.(value, name));
}

function checkToken(step: Step, token: Token, from: string): void {
  const { net, region, sources } = step.plan.place(token.place);
  const isSender = ({ task, sender }: Source): boolean =>
    task === token.task && step.plan.holds(from, sender);
  if (!sources.some(isSender)) throw wrongSender(from);
  if (token.task === 0) checkSender(step, from, step.plan.managerOf(token.scope));
  checkRun(token.scope, net);
  checkCredit(token.credit);
  const tokens = step.state.regions.get(regionId(token.scope, region))?.tokens;
  const isSame = (other: Token): boolean =>
    other.place === token.place && tokenId(other) === tokenId(token);
  demand(!tokens?.some(isSame), 'it repeats a token');
}

function checkFromInitiator(step: Step, _body: unknown, from: string): void {
  checkSender(step, from, step.plan.initiator);
}

function checkPetition({ by, reason }: Petition): void {
  demand((by ?? '').length + (reason ?? '').length <= MAX_PETITION_LENGTH, 'its text is too long');
}

function checkFromManager(step: Step, ref: WorkRef, from: string): void {
  checkSender(step, from, step.plan.task(ref.task).manager);
  checkWork(step, ref);
}

/** A task that ends a scope gets its verdict from that scope's manager. */
function checkVerdict(step: Step, ref: WorkRef, from: string): void {
  const { manager, ends } = step.plan.task(ref.task);
  const judge = ends === null ? manager : step.plan.managerOf(ends === 'case' ? ROOT : ref.scope);
  checkSender(step, from, manager, judge);
  checkWork(step, ref);
}

function checkWork(step: Step, { scope, task, work: id }: WorkRef): void {
  checkRun(scope, step.plan.task(task).net);
  const work = step.state.work.get(id) ?? { scope, task };
  demand(isWorkId(id) && work.scope === scope && work.task === task, 'it names other work');
}

function checkFromTaskAgent(step: Step, { scope, task }: WorkRef, from: string): void {
  const { role, net } = step.plan.transition(task);
  checkSender(step, from, role);
  checkRun(scope, net);
}

function checkResult(step: Step, { ref, past, taken, error }: Result, from: string): void {
  checkFromTaskAgent(step, ref, from);
  const { writes, outputs, split, detours, deadline } = step.plan.transition(ref.task);
  if (error !== null) {
    demand(
      error < detours.length - Number(!!deadline) && past.versions.length === 0,
      'it has no such error',
    );
    return;
  }
  demand(
    past.versions.every(({ field }) => writes.includes(field)),
    'it writes a field of others',
  );
  const branches = new Set(taken.filter((index) => index < outputs.length)).size;
  const fewest = split === 'and' ? outputs.length : Math.min(1, outputs.length);
  const most = split === 'xor' ? 1 : outputs.length;
  const isPossible = branches === taken.length && branches >= fewest && branches <= most;
  demand(isPossible, 'its split cannot take those branches');
}

function checkStop(step: Step, { scope, end: { status }, by }: Stop, from: string): void {
  const manager = step.plan.managerOf(scope);
  checkSender(step, from, ...(isBrood(scope) ? [manager] : step.plan.net(netOf(scope)).stoppers));
  if (by && step.isMine(manager)) step.plan.orgOf(by.role);
  const isPossible =
    status !== Status.COMPLETED
      ? scope === ROOT || isBrood(scope)
      : step.plan.net(netOf(scope)).endsEarly;
  demand(isPossible, 'that scope cannot end so');
}

/** For what a participant tells a scope's manager. */
function checkReport(step: Step, scope: Scope, from: string): void {
  demand(step.isMine(step.plan.managerOf(scope)), 'its scope is managed elsewhere');
  checkSender(step, from, ...step.plan.net(netOf(scope)).roles);
}

function checkRun(scope: Scope, net: number): void {
  demand(netOf(scope) === net && !isBrood(scope), 'its scope is no run of that net');
}

function checkSender(step: Step, from: string, ...roles: string[]): void {
  if (!step.plan.holds(from, ...roles)) throw wrongSender(from);
}

function wrongSender(from: string): Error {
  return new Error(`${from} holds no role that may send it`);
}

function checkCredit(credit: string): void {
  demand(isCredit(credit), 'its credit is malformed');
}

function demand(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Error(otherwise);
}
