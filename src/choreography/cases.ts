import { LRUCache } from 'lru-cache';
import { Frame, type Header, type Value } from '#proto';
import { TuttiError } from '../api/errors.js';
import { ValueError } from '../schema/json.js';
import { CaseTurn } from './case-turn.js';
import { encodeFields } from './case/data.js';
import { isCaseId, newCaseId, unqualify } from './case/ids.js';
import { type CaseState, INPUT } from './case/state.js';
import { laneOf, promptLaneAt, SLOW_LANE } from './channel/lane.js';
import type { Plan } from './plan.js';
import type { Surroundings } from './step.js';
import type { CaseCall, CaseKey, Effects, Loaded, Query, Start } from './turn.js';

/** Counted in bytes of journal, with this much on top for each case. */
const CASE_OVERHEAD_BYTES = 4096;

interface PendingStart {
  input: Start;
  plan: Plan;
}

/** Brings each input of a turn to its case. Cases live on disk; only the busy ones stay here. */
export class Cases {
  readonly #cache?: LRUCache<string, CaseState>;
  #turns = new Map<string, CaseTurn>();
  #unloaded: CaseTurn[] = [];
  #actions: (() => void)[] = [];
  #starts: PendingStart[] = [];

  constructor(
    private readonly around: Surroundings,
    private readonly randomHex: () => string,
    cacheBytes: number,
  ) {
    if (cacheBytes === 0) return;
    this.#cache = new LRUCache({
      maxSize: cacheBytes,
      // A very large case gains the most from staying, so it is never too large to keep.
      sizeCalculation: ({ journalBytes }) =>
        Math.min(journalBytes + CASE_OVERHEAD_BYTES, Math.ceil(cacheBytes / 2)),
    });
  }

  /** Throws if the frame is garbled. */
  addFrame(bytes: Uint8Array, lane: number, from: string, effects: Effects, now: number): void {
    const frame = Frame.decode(bytes);
    if (!isCaseId(frame.caseId) || laneOf(frame.caseId) !== lane) {
      throw new Error('its case id is malformed, or belongs on another lane');
    }
    const turn = this.#turnOf(frame.caseId, effects, now);
    this.#actions.push(() => turn.receive(frame, { from, bytes }));
  }

  addCall(call: CaseCall, effects: Effects, now: number): void {
    const turn = this.#turnOf(unqualify(call.id).caseId, effects, now);
    this.#actions.push(() => turn.call(call));
  }

  addStart(input: Start): void {
    this.#starts.push({ input, plan: this.around.catalog.planToStart(input.schema) });
  }

  query(): Pick<Query, 'cases' | 'keys'> {
    return {
      cases: this.#unloaded.map(({ id }) => id),
      keys: this.#starts.flatMap(({ input: { key }, plan }): CaseKey[] =>
        key === undefined ? [] : [{ schema: plan.schema, key }],
      ),
    };
  }

  step(loaded: Pick<Loaded, 'cases' | 'keys'>, effects: Effects, now: number): void {
    loaded.cases.forEach((stored, index) => this.#unloaded[index]?.load(stored));
    for (const action of this.#actions) action();
    if (this.#starts.length > 0) this.#startAll(loaded.keys, effects, now);
    for (const turn of this.#turns.values()) turn.releaseEarlyWork();
    this.#unloaded = [];
    this.#actions = [];
    this.#starts = [];
  }

  finish(): void {
    for (const [id, turn] of this.#turns) {
      const state = turn.finish();
      // Setting a key anew is what makes the cache measure it again.
      this.#cache?.delete(id);
      if (state) this.#cache?.set(id, state);
    }
    this.#turns = new Map();
  }

  #turnOf(id: string, effects: Effects, now: number): CaseTurn {
    let turn = this.#turns.get(id);
    if (turn) return turn;
    this.#turns.set(id, (turn = new CaseTurn(id, this.around, effects, now)));
    const cached = this.#cache?.peek(id);
    if (cached) turn.resume(cached);
    else this.#unloaded.push(turn);
    return turn;
  }

  #lacksParticipant(plan: Plan): boolean {
    for (const org of plan.orgs)
      if (org !== this.around.org && !this.around.isLinked(org)) return true;
    return false;
  }

  #startAll(storedKeys: Loaded['keys'], effects: Effects, now: number): void {
    const stored = storedKeys.values();
    const taken = new Map<string, string>();
    const fresh: (PendingStart & { caseId: string; values: Value[] })[] = [];
    for (const { input, plan } of this.#starts) {
      const fullKey = input.key === undefined ? undefined : `${plan.schema} ${input.key}`;
      const existing = fullKey && (stored.next().value ?? taken.get(fullKey));
      if (existing) {
        effects.answers.set(input, { id: existing });
        continue;
      }
      try {
        const values = encodeFields(plan, plan.enactment?.input ?? [], input.input, {
          writer: INPUT,
          validAt: now,
        });
        const lane = this.#lacksParticipant(plan) ? SLOW_LANE : promptLaneAt(now);
        const caseId = newCaseId(now, plan.mark, this.randomHex(), lane);
        if (fullKey) taken.set(fullKey, caseId);
        fresh.push({ input, plan, caseId, values });
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        const message = `Wrong input for "${plan.schema}": ${error.message}.`;
        effects.answers.set(input, new TuttiError('invalid_input', message));
      }
    }

    const headers = this.around.vouchers.issue(
      fresh.map(({ input, plan, caseId }) => ({
        caseId,
        deployment: plan.id,
        key: input.key ?? null,
        startedAt: now,
      })),
    );
    fresh.forEach(({ input, plan, caseId, values }, index) => {
      const turn = new CaseTurn(caseId, this.around, effects, now);
      this.#turns.set(caseId, turn);
      turn.start(input, plan, headers[index] as Header, values);
    });
  }
}
