import { Event, type Frame, type Refusal } from '#proto';
import { closeIfEnded, completeCase, receiveEnd } from './agents/enacter.js';
import { confirmHalts, receiveStop, receiveStopped } from './agents/halting.js';
import { raiseIncident, receiveAlert } from './agents/incidents.js';
import { receiveClaim, receiveResult, receiveToken, receiveWithdrawn } from './agents/manager.js';
import { receiveParked, receiveProbe } from './agents/parking.js';
import { receiveAccept, receiveAdded } from './agents/results.js';
import { receiveSpent } from './agents/runs.js';
import { receiveMore } from './agents/subnets.js';
import { receiveGrant, receiveOffer, receiveWithdraw, resume } from './agents/task-agent.js';
import { digest } from './case/ids.js';
import { ROOT } from './case/scope.js';
import { type Body, type Message, messageIn, type MessageKind, scopeOf } from './messages.js';
import type { Step } from './step.js';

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
]);

/** Applies a partner's frame, which must have been admitted. */
export function receiveFrame(step: Step, frame: Frame, from: string): void {
  const { state, plan } = step;
  const fresh = frame.values.filter(({ id }) => !state.values.get(id));
  if (fresh.length > 0) {
    step.record(Event.Kind.LEARNED, { party: from, values: fresh.map(({ id }) => id) });
    for (const value of fresh) state.values.put(value);
    for (const { id } of fresh) for (const work of state.work.inGroup(id)) resume(step, work);
    completeCase(step);
  }
  const { token } = frame;
  if (token) {
    const source = plan.place(token.place).sources.find(({ task }) => task === token.task);
    step.record(Event.Kind.RECEIVED, { party: from, task: source?.name });
  }
  const message = messageIn(frame);
  if (message && !token) step.replayable = false;
  if (message) deliver(step, message, from);
}

/** Lets this organization's agents answer each other until all is quiet. */
export function settle(step: Step): void {
  do {
    for (const message of step.local) deliver(step, message, step.org);
    step.local.length = 0;
    confirmHalts(step);
  } while (step.local.length > 0);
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
