import { Event, type Frame, type Refusal, type Value } from '#proto';
import { closeIfEnded, completeCase, receiveEnd } from './agents/enacter.js';
import { receiveEscalation } from './agents/errors.js';
import { confirmHalts, receiveStop, receiveStopped } from './agents/halting.js';
import { raiseIncident, receiveAlert } from './agents/incidents.js';
import {
  advanceAll,
  receiveClaim,
  receiveResult,
  receiveToken,
  receiveWithdrawn,
} from './agents/manager.js';
import { receiveParked, receiveProbe } from './agents/parking.js';
import { receiveAccept, receiveAdded } from './agents/results.js';
import { receiveSpent } from './agents/runs.js';
import { receiveMore } from './agents/subnets.js';
import { receiveGrant, receiveOffer, receiveWithdraw, resume } from './agents/task-agent.js';
import { digest } from './case/ids.js';
import { ROOT } from './case/scope.js';
import { UNTIMED } from './case/tables.js';
import { type Body, type Message, messageIn, type MessageKind, scopeOf } from './messages.js';
import { receiveCancel, receiveDenial } from './operations/cancelling.js';
import { takeCorrections } from './operations/corrections.js';
import { receiveRequest } from './operations/interventions.js';
import { receiveOrder } from './operations/orders.js';
import { receivePause } from './operations/pausing.js';
import { receiveReport } from './operations/procedures.js';
import { receiveInquiry } from './operations/waits.js';
import type { Step } from './step.js';
import { receiveCompensated, receiveCompensation, receiveUndo } from './undo/effects.js';
import { answerRecalls, receiveRecall } from './undo/recalls.js';
import { receiveRecalled, receiveUndone } from './undo/rounds.js';

type Receiver<Kind extends MessageKind> = (step: Step, body: Body<Kind>, from: string) => void;

const RECEIVERS: { [Kind in MessageKind]: Receiver<Kind> } = {
  token: receiveToken,
  offer: receiveOffer,
  claim: receiveClaim,
  grant: receiveGrant,
  result: receiveResult,
  accept: receiveAccept,
  withdraw: receiveWithdraw,
  withdrawn: receiveWithdrawn,
  spent: receiveSpent,
  parked: receiveParked,
  probe: receiveProbe,
  stop: receiveStop,
  stopped: receiveStopped,
  more: receiveMore,
  added: receiveAdded,
  alert: receiveAlert,
  end: receiveEnd,
  refusal: receiveRefusal,
  escalate: receiveEscalation,
  recall: receiveRecall,
  recalled: receiveRecalled,
  undo: receiveUndo,
  undone: receiveUndone,
  compensate: receiveCompensation,
  compensated: receiveCompensated,
  cancel: receiveCancel,
  denied: receiveDenial,
  ask: receiveRequest,
  pause: receivePause,
  order: receiveOrder,
  report: receiveReport,
  inquiry: receiveInquiry,
  account: (step, { id, waits }, org) =>
    step.notices.push({ kind: 'account', inquiry: id, org, waits }),
};

/** A stopped scope absorbs these. The others settle what was under way when it stopped. */
const ABSORBED = new Set<MessageKind>([
  'token',
  'offer',
  'claim',
  'grant',
  'result',
  'withdrawn',
  'parked',
  'probe',
  'escalate',
]);

/** Applies a partner's frame, which must have been admitted. */
export function receiveFrame(step: Step, frame: Frame, from: string): void {
  const { plan } = step;
  if (frame.values.length > 0) learn(step, frame.values, from);
  const { token } = frame;
  if (token) {
    const source = plan.place(token.place).sources.find(({ task }) => task === token.task);
    step.record(Event.Kind.RECEIVED, { party: from, task: source?.name });
  }
  const message = messageIn(frame);
  if (message && !token) step.replayable = false;
  if (message) deliver(step, message, from);
}

function learn(step: Step, values: Value[], from: string): void {
  const { state } = step;
  const [fresh, corrected]: [Value[], Value[]] = [[], []];
  for (const value of values) {
    const known = state.values.get(value.id);
    value.sender = from;
    value.original = null;
    if (!known) fresh.push(value);
    else if (known.sender === from && (value.revision ?? 0) > (known.revision ?? 0))
      corrected.push(value);
  }
  if (corrected.length > 0) {
    step.replayable = false;
    takeCorrections(step, corrected, from);
  }
  if (fresh.length === 0) return;
  step.record(Event.Kind.LEARNED, { party: from, values: fresh.map(({ id }) => id) });
  for (const value of fresh) state.values.put(value);
  for (const { id } of fresh) for (const work of state.work.inGroup(id)) resume(step, work);
  advanceAll(step, state.regions.inGroup(UNTIMED));
  completeCase(step);
}

/** Lets this organization's agents answer each other until all is quiet. */
export function settle(step: Step): void {
  do {
    for (let next = step.takeLocal(); next; next = step.takeLocal()) deliver(step, next, step.org);
    confirmHalts(step);
    answerRecalls(step);
  } while (step.hasLocal);
  closeIfEnded(step);
}

function deliver<Kind extends MessageKind>(step: Step, message: Message<Kind>, from: string): void {
  const { kind, body } = message;
  if (ABSORBED.has(kind) && step.state.isHalted(scopeOf(body))) return;
  RECEIVERS[kind](step, body, from);
}

function receiveRefusal(step: Step, { reason }: Refusal, from: string): void {
  raiseIncident(step, {
    id: digest(from),
    scope: ROOT,
    role: step.plan.roles[0] ?? '',
    message: `${from} refused a frame of this case: ${reason.slice(0, 500)}`,
  });
}
