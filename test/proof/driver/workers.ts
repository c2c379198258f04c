/** The workers of all organizations. They claim and report, and note what they are told. */
import assert from 'node:assert/strict';
import type { ClaimedItem, WorkItem } from '../../../src/api/types.js';
import type { Input } from '../../../src/choreography/turn.js';
import type { Offer, Result } from '../game/moves.js';
import type { Action, Observation } from '../history.js';

export interface Desk {
  now(): number;
  submit(org: string, input: Input): void;
  record(observation: Observation): void;
  /** Counts something that happened, and that the game has no word for. */
  note(what: string): void;
}

export interface Assignment {
  id: string;
  org: string;
  task: string;
  leaseMs: number;
  /** As it was first granted. */
  input?: ClaimedItem['input'];
  leaseEndsAt?: number;
  result?: Result;
  outcome?: 'accepted' | 'withdrawn' | 'lost';
  /** The first claim or the first completion, until its verdict. */
  action?: Action & { item: string };
  isClaiming?: boolean;
  isReporting?: boolean;
}

export class Workers {
  readonly #assignments = new Map<string, Assignment>();

  constructor(private readonly desk: Desk) {}

  /** All work that has been granted, whatever has become of it. */
  get granted(): Assignment[] {
    return [...this.#assignments.values()].filter(({ input }) => input);
  }

  get held(): Assignment[] {
    return this.granted.filter(({ outcome }) => !outcome);
  }

  get unreported(): Assignment[] {
    return this.granted.filter(({ result }) => !result);
  }

  mayClaim(id: string): boolean {
    return !this.#assignments.get(id)?.isClaiming;
  }

  /** Work that is offered again after its lease is the same work, so the game is not told. */
  claim(org: string, id: string, offer: Offer, leaseMs: number): void {
    const known = this.#assignments.get(id);
    const work = known?.input ? known : { id, org, task: offer.task, leaseMs };
    this.#assignments.set(id, Object.assign(work, { leaseMs, isClaiming: true }));
    if (work !== known) this.#begin(work, { kind: 'claim', item: id, offer });
    this.desk.submit(org, { kind: 'claim', id, leaseMs });
  }

  report(work: Assignment, result: Result): void {
    const { id, org, task } = work;
    if (work.result) this.desk.note('a repeated completion');
    else if (work.outcome) this.desk.note('a late result');
    else this.#begin(work, { kind: 'complete', item: id, task, result });
    work.result ??= result;
    work.isReporting = true;
    this.desk.submit(org, {
      kind: 'complete',
      id,
      completion: { id, ...work.result },
      byHandler: false,
    });
  }

  hearGrant({ id, input }: ClaimedItem): void {
    const work = this.#assignments.get(id);
    assert(work?.isClaiming && !work.outcome, `${id} was granted without a claim`);
    work.isClaiming = false;
    work.leaseEndsAt = this.desk.now() + work.leaseMs;
    if (work.action?.kind === 'claim') {
      work.input = work.action.offer.input = input;
      this.#answer(work, true);
    } else {
      assert.deepEqual(input, work.input, `${id} was granted again with another input`);
      this.desk.note('a claim after a lease ran out');
    }
  }

  hear(news: NonNullable<Assignment['outcome']>, id: string): void {
    const work = this.#assignments.get(id);
    if (!work) return;
    if (news !== 'accepted') work.isClaiming = false;
    if (work.action?.kind === 'claim') {
      assert(news !== 'accepted', `${id} was accepted without a result`);
      work.outcome = 'lost';
      this.desk.note('a lost claim');
      this.#answer(work, false);
    } else if (work.input && news !== 'lost') {
      this.#conclude(work, news);
    }
  }

  /** Checks the leases at a rest, and returns the offers that nobody has been granted yet. */
  newAmong(offers: WorkItem[]): WorkItem[] {
    for (const { id, isClaiming, isReporting } of this.#assignments.values()) {
      assert(!isClaiming && !isReporting, `a call on ${id} was never answered`);
    }
    const isNew = ({ id }: WorkItem) => !this.#assignments.get(id)?.input;
    const expired = this.held.filter(
      ({ leaseEndsAt = Infinity }) => leaseEndsAt <= this.desk.now(),
    );
    assert.deepEqual(
      offers.flatMap((offer) => (isNew(offer) ? [] : offer.id)).sort(),
      expired.map(({ id }) => id).sort(),
      'the work on offer again is not that whose lease has run out',
    );
    return offers.filter(isNew);
  }

  #conclude(work: Assignment, outcome: 'accepted' | 'withdrawn'): void {
    work.isReporting = false;
    if (work.outcome)
      return assert.equal(outcome, work.outcome, `the verdict on ${work.id} changed`);
    work.outcome = outcome;
    if (!work.action) {
      assert.equal(outcome, 'withdrawn', `${work.id} was accepted without a result`);
      return this.desk.record({ kind: 'withdrawn', item: work.id });
    }
    if (outcome === 'withdrawn') this.desk.note('a result that lost a race');
    this.#answer(work, outcome === 'accepted');
  }

  #begin(work: Assignment, action: Action & { item: string }): void {
    work.action = action;
    this.desk.record({ kind: 'submitted', action });
  }

  #answer(work: Assignment, succeeded: boolean): void {
    assert(work.action);
    this.desk.record({ kind: 'answered', action: Object.assign(work.action, { succeeded }) });
    work.action = undefined;
  }
}
