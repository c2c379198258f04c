/** Tells whoever releases undos what has been done here, by id alone. */
import { type Deed, Effect, Recall, Work } from '#proto';
import { stopLocally } from '../agents/halting.js';
import { callerOf, lineage, ROOT, rootWorkOf } from '../case/scope.js';
import type { Step } from '../step.js';
import { isOwed } from './effects.js';

const { NAMED, WITHDRAWN, ALL, ROLLED_BACK, SURPLUS } = Recall.Kind;

export function receiveRecall(step: Step, recall: Recall, org: string): void {
  step.state.recalls.put({ id: `${org} ${recall.round}`, org, recall });
  if (recall.kind !== WITHDRAWN || step.state.isHalted(ROOT)) return;
  // The case has no token left, so any work that is still here has its withdrawal on the way.
  const outcome = step.state.runs.get(ROOT);
  stopLocally(step, ROOT);
  if (outcome) step.state.runs.put(outcome);
}

/** An answer waits until it is known of each result here whether it has counted. */
export function answerRecalls(step: Step): void {
  const { state, plan } = step;
  if (state.recalls.size === 0) return;
  const isUndecided = ({ state: phase, task }: Work): boolean =>
    phase === Work.State.REPORTED && !!(plan.task(task).undo ?? plan.task(task).final);
  if (state.work.all().some(isUndecided)) return;

  for (const { id, org, recall } of state.recalls.all()) {
    const isWanted = selector(step, recall);
    const effects = state.effects.within(recall.kind === SURPLUS ? recall.scope : ROOT);
    const deeds = effects.flatMap((effect): Deed | [] => {
      const { final } = plan.task(effect.task);
      if (recall.kind === NAMED && !final && !recall.tasks.includes(effect.task)) return [];
      const wanted = !final && effect.state !== Effect.State.UNDONE && isWanted(effect);
      return { id: effect.id, after: effect.past.marks.map(({ work }) => work), wanted, final };
    });
    state.recalls.delete(id);
    step.sendToOrg(org, 'recalled', { round: recall.round, deeds });
  }
}

function selector({ plan }: Step, { kind, scope, works }: Recall): (effect: Effect) => boolean {
  const named = new Set(works);
  switch (kind) {
    case NAMED:
      return (effect) =>
        scope === (plan.task(effect.task).instance ? callerOf(effect.scope)?.scope : effect.scope);
    case WITHDRAWN:
      return isOwed;
    case ALL:
      return () => true;
    case ROLLED_BACK:
      return (effect) => named.has(rootWorkOf(effect.scope, effect.id));
    case SURPLUS:
      return (effect) => !lineage(effect.scope).some((run) => named.has(run));
  }
}
