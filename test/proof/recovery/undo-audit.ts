/** The invariant on undo: each effect to be undone is undone exactly once, in order, and no other. */
import assert from 'node:assert/strict';
import { Event } from '#proto';
import type { Status } from '../../../src/api/types.js';
import { callerOf, isBrood, lineage, ROOT } from '../../../src/choreography/case/scope.js';
import type { TaskSource } from '../../../src/schema/normalize.js';
import { Causality } from './causality.js';
import type { Chronicle, Story } from './chronicle.js';

const { CLAIMED, COMPLETED, FAILED, SKIPPED, WITHDRAWN, ROLLED_BACK } = Event.Kind;

/** How many undos a piece of work may have. Where a race decides, either is right. */
interface Due {
  counts: number[];
  as: string;
}
const once = (as: string): Due => ({ counts: [1], as });
const never = (as: string): Due => ({ counts: [0], as });
const atMostOnce = (as: string): Due => ({ counts: [0, 1], as });

export class UndoAudit {
  readonly #stories: Story[];
  readonly #causality: Causality;

  constructor(
    chronicle: Chronicle,
    private readonly tasks: Record<string, TaskSource>,
    private readonly status: Status,
  ) {
    this.#stories = [...chronicle.stories.values()];
    this.#causality = new Causality(chronicle, tasks);
  }

  /** Throws at a violation. Returns the reasons for which work had to be undone, or left alone. */
  check(): string[] {
    return this.#stories.flatMap((story) => {
      const due = this.#dueTo(story);
      // Its undo is beside the flow, and does not wait for that of later work.
      const surplus = { counts: [...due.counts, 1], as: 'work that may be past a threshold' };
      const { counts, as } = this.#mayBeSurplus(story) ? surplus : due;
      const undos = this.#undosOf(story);
      const found = `${story.task} ${story.id} has ${undos.length} undos, as ${as}`;
      assert(counts.includes(undos.length), `Undo: ${found}`);
      for (const undo of undos)
        assert(
          undo.momentsOf(COMPLETED, SKIPPED).length === 1,
          `Undo: ${undo.id} did not end once`,
        );
      const isOrdered = as === 'work of an abandoned case' && this.#checkOrder(story, undos[0]);
      return [`undo audit: ${as}`, ...(isOrdered ? ['undo audit: an order'] : [])];
    });
  }

  #dueTo(story: Story): Due {
    if (!this.#isUndoable(story)) return never('work with no undo');
    if (story.has(WITHDRAWN)) {
      if (story.has(CLAIMED)) return once('claimed work that was withdrawn');
      return story.wasPerformed ? atMostOnce('a race with a hand') : never('work never begun');
    }
    if (!this.#hasEffect(story)) return never('work without effect');
    if (story.has(ROLLED_BACK)) return once('work that was rolled back');
    const isAbandoned = this.status !== 'completed';
    const askers = this.#askersOf(story);
    const finals = this.#stories.filter((it) => this.tasks[it.task]?.final && it.has(COMPLETED));
    const isBefore = (later: Story) => this.#causality.isSurelyBefore(story, later);
    if (askers.length === 0 && finals.some(isBefore)) return never('work before a final task');
    if (askers.length === 0 && !isAbandoned) return never('work of a completed case');
    const protectors = finals.filter((final) => this.#causality.mayBeBefore(story, final));
    const isInTime = (asker: Story) =>
      protectors.every((final) => this.#causality.isSurelyBefore(asker, final));
    if (askers.some((asker) => asker.has(CLAIMED) && isBefore(asker) && isInTime(asker)))
      return once('work named by undoes');
    if (protectors.length > 0) return atMostOnce('work that may be before a final task');
    if (!isAbandoned) return atMostOnce('work that raced with undoes');
    return once(
      askers.length > 0 ? 'named work of an abandoned case' : 'work of an abandoned case',
    );
  }

  #mayBeSurplus(story: Story): boolean {
    const isTrimmed = (scope: string) => {
      const caller = this.#stories.find(({ id }) => id === callerOf(scope)?.work);
      const { each, net } = this.tasks[caller?.task ?? ''] ?? {};
      return !!net && each?.threshold !== undefined && !caller?.kept.includes(scope);
    };
    const runs = lineage(story.scope ?? ROOT).filter((scope) => !isBrood(scope));
    return this.#isUndoable(story) && this.#hasEffect(story) && runs.some(isTrimmed);
  }

  /** Says whether there was later work to wait for. */
  #checkOrder(story: Story, undo: Story): boolean {
    const later = this.#stories.filter((other) => this.#causality.isSurelyBefore(story, other));
    const awaited = later.flatMap((other) => this.#undosOf(other));
    for (const other of awaited) {
      const [endedAt] = other.momentsOf(COMPLETED, SKIPPED);
      assert(endedAt <= undo.beganAt, `Undo: ${undo.task} came before ${other.task} was done`);
    }
    return awaited.length > 0;
  }

  /** The task of a plain `each` has the name of its instances, which alone are undone. */
  #isUndoable(story: Story): boolean {
    const { task, scope = ROOT } = story;
    const { undo, each } = this.tasks[task] ?? {};
    const caller = this.#stories.find(({ id }) => id === callerOf(scope)?.work);
    return !!undo && (!each || story.has(CLAIMED) || caller?.task === task);
  }

  /** Work that an operator takes from a worker's hands may have been done all the same. */
  #hasEffect(story: Story): boolean {
    const wasPassedOver = story.has(SKIPPED) || (story.has(FAILED) && story.wasRefused);
    return story.has(COMPLETED) || (wasPassedOver && story.has(CLAIMED));
  }

  #askersOf({ task, scope = ROOT }: Story): Story[] {
    const run = this.tasks[task].each ? callerOf(scope)?.scope : scope;
    const names = (other: Story) => [this.tasks[other.task]?.undoes].flat().includes(task);
    return this.#stories.filter((other) => names(other) && (other.scope ?? run) === run);
  }

  #undosOf({ id }: Story): Story[] {
    return this.#stories.filter(({ undoes }) => undoes === id);
  }
}
