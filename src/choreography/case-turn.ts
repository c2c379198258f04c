import { Entry, Event, Frame, type Header, type Value } from '#proto';
import { messageOf, TuttiError } from '../api/errors.js';
import { objectionTo } from './admission.js';
import { updateAgenda } from './agenda.js';
import { startCase } from './agents/enacter.js';
import { serveIdleWorkers } from './agents/task-agent.js';
import { applyCall } from './calls.js';
import { isStartedBy, markOf, unqualify } from './case/ids.js';
import { CaseState } from './case/state.js';
import { laneOf, SLOW_LANE } from './channel/lane.js';
import { receiveFrame, settle } from './dispatch.js';
import { encode } from './encode.js';
import { isTraffic } from './messages.js';
import { planToOpen } from './opening.js';
import type { Plan } from './plan.js';
import { unknownWork } from './reports.js';
import { Step, type Surroundings } from './step.js';
import type { CaseCall, Effects, ShelvedFrame, Start, StoredCase } from './turn.js';
import { statusName, statusOf } from './views.js';

const SHELVED_FOR_MS = 60_000;
const SMALL_JOURNAL_BYTES = 16 * 1024;

/**
 * One case during one turn. Its effects are held back until the turn ends, so that a case which
 * cannot be stepped is set aside whole, with its frames, while all others go on.
 */
export class CaseTurn {
  #state?: CaseState;
  #step?: Step;
  #damage?: { error: unknown };
  #incidentsBefore = 0;
  #wasShelved = false;
  #wasOnDisk = false;
  readonly #received: ShelvedFrame[] = [];
  readonly #calls: (CaseCall | Start)[] = [];
  readonly #frames: Effects['frames'] = [];

  constructor(
    readonly id: string,
    private readonly around: Surroundings,
    private readonly effects: Effects,
    private readonly now: number,
  ) {}

  resume(state: CaseState): void {
    this.#state = state;
    this.#incidentsBefore = state.incidents.size;
    if (!state.header) return;
    const plan = this.around.catalog.plan(state.header.deployment);
    if (!plan) throw new Error('its schema is missing from the store');
    this.#begin(state, plan);
  }

  load({ journal, shelved }: StoredCase): void {
    this.#wasShelved = shelved !== undefined;
    this.#wasOnDisk = journal.length > 0;
    this.#guard(() => {
      this.resume(new CaseState(this.id, journal));
      for (const { from, bytes } of shelved ?? []) this.#receive(Frame.decode(bytes), from);
    });
  }

  start(input: Start, plan: Plan, header: Header, values: Value[]): void {
    this.#calls.push(input);
    const state = (this.#state = new CaseState(this.id));
    state.header = header;
    this.#guard(() => {
      const step = this.#begin(state, plan);
      step.replayable = false;
      startCase(step, values);
      this.#settle(step);
      this.effects.answers.set(input, { id: this.id, status: statusOf(step) });
    });
  }

  receive(frame: Frame, original: ShelvedFrame): void {
    this.#received.push(original);
    this.#guard(() => this.#receive(frame, original.from));
  }

  call(call: CaseCall): void {
    this.#calls.push(call);
    this.#guard(() => {
      try {
        const step = this.#step;
        if (!step) throw unqualify(call.id).id ? unknownWork(call.id) : unknownCase(this.id);
        applyCall(step, call);
        this.#settle(step);
      } catch (error) {
        if (!(error instanceof TuttiError)) throw error;
        this.effects.answers.set(call, error);
      }
    });
  }

  /** After all of a step's input, since some of that may have withdrawn the work again. */
  releaseEarlyWork(): void {
    const step = this.#step;
    if (!step || step.earlyWork.length === 0 || this.#damage) return;
    for (const item of step.earlyWork.splice(0)) {
      if (step.state.work.get(unqualify(item.id).id)) this.effects.earlyWork.push(item);
    }
  }

  /** Hands over the effects, and returns the state if it is worth keeping in memory. */
  finish(): CaseState | undefined {
    const [state, step] = [this.#state, this.#step];
    if (step?.newOffers.length) this.#guard(() => serveIdleWorkers(step));
    if (this.#damage || !state) {
      this.#shelve(this.#damage?.error);
      return undefined;
    }
    const { commit, frames, notices } = this.effects;
    for (const frame of this.#frames) frames.push(frame);
    for (const notice of step?.notices ?? []) notices.push(notice);
    if (this.#wasShelved) commit.unshelved.push(this.id);

    const changes = state.takeChanges(this.now);
    if (changes) {
      const bytes = encode(Entry, changes.entry);
      state.journalBytes += bytes.length;
      commit.entries.push({ caseId: this.id, bytes });
    }
    if (step) {
      if (changes) updateAgenda(step, changes.agenda, commit);
      this.#updateRow(step, changes?.entry);
    }
    return this.#isWorthKeeping(state) ? state : undefined;
  }

  /** A case that has waited will mostly wait again, and would only crowd out the busy ones. */
  #isWorthKeeping({ header, standing, work, journalBytes }: CaseState): boolean {
    if (!header || standing.closed) return false;
    const hasWaited = this.#wasOnDisk || laneOf(this.id) === SLOW_LANE;
    return !hasWaited || work.size > 0 || journalBytes > SMALL_JOURNAL_BYTES;
  }

  #begin(state: CaseState, plan: Plan): Step {
    return (this.#step = new Step(state, plan, this.around, this.now));
  }

  #receive(frame: Frame, from: string): void {
    const state = this.#state;
    if (!state) return;
    if (frame.inquiry && (!this.#step || state.standing.closed)) {
      this.#send(from, { caseId: this.id, account: { id: frame.inquiry.id, waits: [] } });
      return;
    }
    if (state.standing.closed) return;
    if (!this.#step && frame.end && !frame.header && isStartedBy(this.id, markOf(from))) {
      // The case never came here. This tombstone absorbs a value that is still on its way.
      state.amend({ end: frame.end, closed: true });
      return;
    }
    const isNew = !this.#step;
    if (isTraffic(frame)) this.#step?.count(0, 1);
    const step = this.#step ?? this.#open(state, frame.header, from);
    const objection = typeof step === 'string' ? step : objectionTo(step, frame, from);
    if (typeof step === 'string' || objection !== undefined) {
      if (isNew) this.#step = undefined;
      this.#refuse(frame, from, String(objection));
      return;
    }
    if (isNew) {
      state.header = frame.header;
      if (isTraffic(frame)) step.count(0, 1);
      step.record(Event.Kind.JOINED, { party: from });
    }
    if (!frame.account) step.markTold(from);
    receiveFrame(step, frame, from);
    this.#settle(step);
  }

  #open(state: CaseState, header: Header | null, from: string): Step | string {
    const plan = planToOpen(this.around, this.id, header, from);
    return typeof plan === 'string' ? plan : this.#begin(state, plan);
  }

  #refuse(frame: Frame, from: string, reason: string): void {
    this.effects.warn(`Refused a frame from ${from}: ${reason}.`, this.id);
    this.#step?.record(Event.Kind.REFUSED, { party: from, detail: reason });
    // Refusing a refusal could go on for ever.
    if (!frame.refusal) this.#send(from, { caseId: this.id, refusal: { reason } });
  }

  #settle(step: Step): void {
    settle(step);
    step.sendFrames((org, frame) => this.#send(org, frame));
  }

  #send(to: string, frame: Frame.$Properties): void {
    // Nothing waits for the news that a case has ended.
    this.#frames.push({
      to,
      lane: laneOf(this.id),
      bytes: encode(Frame, frame),
      canWait: !!frame.end,
    });
  }

  #guard(action: () => void): void {
    if (this.#damage) return;
    try {
      action();
    } catch (error) {
      this.#damage = { error };
    }
  }

  #shelve(error: unknown): void {
    const { id: caseId, effects } = this;
    const message = `Case ${caseId} is set aside, because it cannot be stepped: ${messageOf(error)}`;
    effects.notices.push({ kind: 'damaged', caseId, message, error });
    for (const call of this.#calls) effects.answers.set(call, new TuttiError('internal', message));
    effects.commit.shelved.push({
      caseId,
      frames: this.#received,
      retryAt: this.now + SHELVED_FOR_MS,
    });
  }

  #updateRow(step: Step, entry: Entry.$Properties | undefined): void {
    const { state, plan } = step;
    const { header, incidents, endedAt } = state;
    const isNews =
      !!entry?.header || !!entry?.standing?.closed || incidents.size !== this.#incidentsBefore;
    if (!header || !(isNews || this.#wasShelved)) return;
    this.effects.commit.cases.push({
      id: this.id,
      schema: plan.schema,
      key: header.key,
      own: step.isMine(plan.initiator),
      status: statusName(state),
      incidents: incidents.size,
      startedAt: header.startedAt,
      endedAt: endedAt ?? null,
    });
  }
}

export function unknownCase(reference: string): TuttiError {
  return new TuttiError(
    'not_found',
    `There is no case with the id or key ${JSON.stringify(reference)}.`,
  );
}
