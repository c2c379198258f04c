/** What managers note of the root net as it runs, so that a rollback can take it back. */
import type { Enablement, Firing, Past, Region, Token } from '#proto';
import { tokenId } from '../agents/region.js';
import { extend } from '../case/past.js';
import { ROOT } from '../case/scope.js';
import type { Step } from '../step.js';

export function logFiring(
  step: Step,
  region: Region,
  enablement: Enablement,
  tokens: Token[],
): void {
  if (region.scope !== ROOT) return;
  const { work: id, task, past, watches } = enablement;
  const { mutex } = step.plan.transition(task);
  const legacy = region.legacies.find((each) => each.mutex === mutex) ?? null;
  const watched =
    watches === null ? [] : region.tokens.filter((token) => tokenId(token) === watches);
  const after = watched.map(({ work }) => work);
  step.state.firings.put({
    id,
    task,
    clock: past.clock,
    tokens,
    after,
    victims: [],
    forgiven: [],
    legacy,
  });
}

/** A reminder takes no token, but comes of the same work as its task. */
export function logReminder(
  step: Step,
  region: Region,
  id: string,
  of: Enablement,
  tokens: Token[],
): void {
  if (region.scope !== ROOT) return;
  const after = [of.work, ...tokens.map(({ work }) => work)];
  step.state.firings.put({
    id,
    task: 0,
    clock: 0,
    tokens: [],
    after,
    victims: [],
    forgiven: [],
    legacy: null,
  });
}

/** For a caller that is about to add to it. */
export function firingOf({ state }: Step, work: string): Firing | undefined {
  const firing = state.firings.get(work);
  if (firing) state.firings.put(firing);
  return firing;
}

export function logRemnant({ state }: Step, id: string, past: Past): void {
  if (past.versions.length === 0) return;
  const known = state.remnants.get(id);
  state.remnants.put({ id, past: known ? extend(known.past, past) : past });
}
