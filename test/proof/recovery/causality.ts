/**
 * Which work came before which, without the marks by which the agents know it. The evidence is the
 * root net's tokens and the values that workers saw, so some pairs stay undecided.
 */
import { Event } from '#proto';
import { callerOf, ROOT, rootWorkOf } from '../../../src/choreography/case/scope.js';
import { reachable } from '../../../src/schema/analysis/digraph.js';
import type { TaskSource } from '../../../src/schema/normalize.js';
import { NOTES } from '../generator/fields.js';
import type { Chronicle, Story } from './chronicle.js';

const { COMPLETED, FAILED, SKIPPED } = Event.Kind;

export class Causality {
  constructor(
    private readonly chronicle: Chronicle,
    private readonly tasks: Record<string, TaskSource>,
  ) {}

  isSurelyBefore(earlier: Story, later: Story): boolean {
    if (earlier === later) return false;
    if (this.#hasRead(later, earlier)) return true;
    const past = this.#ancestors(later, ({ firing: { tokens }, joinsAll }) =>
      // A firing also lists the tokens that it swallowed or cleared, which are not in its past.
      (joinsAll ? tokens : tokens.slice(0, 1)).map(({ work }) => work),
    );
    return (
      rootOf(earlier) !== rootOf(later) && past.has(rootOf(earlier)) && this.#wasAwaited(earlier)
    );
  }

  mayBeBefore(earlier: Story, later: Story): boolean {
    return this.#ancestors(later, ({ firing: { tokens, after, legacy } }) => [
      ...tokens.map(({ work }) => work),
      ...after,
      ...(legacy ? [legacy.work] : []),
    ]).has(rootOf(earlier));
  }

  #ancestors(story: Story, sourcesOf): Set<string> {
    return reachable([rootOf(story)], (id) => {
      const noted = this.chronicle.firings.get(id);
      return noted ? sourcesOf(noted) : [];
    });
  }

  /** A migration hands tokens values that they never carried. */
  #hasRead({ input = {} }: Story, { output = {} }: Story): boolean {
    if (this.chronicle.kinds.has('migrated')) return false;
    return NOTES.some((field) => field in output && output[field] === input[field]);
  }

  /** Whether each task around this work went on only after its subnet was over. */
  #wasAwaited({ scope = ROOT }: Story): boolean {
    const caller = callerOf(scope);
    if (!caller) return true;
    const story = this.chronicle.storyOf(caller.work);
    const isDetached = this.tasks[story.task]?.each?.wait === false;
    return story.has(COMPLETED, FAILED, SKIPPED) && !isDetached && this.#wasAwaited(story);
  }
}

function rootOf({ scope = ROOT, id }: Story): string {
  return rootWorkOf(scope, id);
}
