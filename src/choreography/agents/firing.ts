/** What a manager does to its region when a task ends: by its result, or by its deadline. */
import {
  type Clock,
  Enablement,
  Event,
  type Flow,
  type Region,
  type Result,
  Status,
  type Token,
  type Transition,
} from '#proto';
import { at } from '../../schema/graph.js';
import { divide, NOTHING } from '../case/credit.js';
import { digest } from '../case/ids.js';
import { extend, inDebt } from '../case/past.js';
import { ROOT } from '../case/scope.js';
import { firingOf, logReminder } from '../operations/firings.js';
import type { Step } from '../step.js';
import { stopScope } from './halting.js';
import { enable, takeTokens } from './offers.js';
import { emit, forget, hasStarted, spend, tokenId, withdraw } from './region.js';
import { sequence } from './sequencing.js';

const { CANCELLING, STOPPING } = Enablement.Phase;

type Departure = Pick<Token, 'work' | 'past' | 'expects'>;

export function cancelFor(step: Step, region: Region, canceller: Enablement): void {
  const { clears, withdraws, forgives } = step.plan.transition(canceller.task);
  canceller.phase = CANCELLING;
  if (clears.length + withdraws.length === 0 || canceller.result?.error !== null) return;
  const firing = firingOf(step, canceller.work);

  const cleared = region.tokens.filter(({ place }) => clears.includes(place));
  region.tokens = region.tokens.filter(({ place }) => !clears.includes(place));
  for (const token of cleared) spend(step, { ...token, work: canceller.work });
  firing?.tokens.push(...cleared);

  const forgiven = region.debts.filter((debt) =>
    forgives.some(({ task, place }) => task === debt.task && place === debt.place),
  );
  region.debts = region.debts.filter((debt) => !forgiven.includes(debt));
  firing?.forgiven.push(...forgiven);

  for (const victim of region.enablements) {
    if (victim === canceller || !hasStarted(victim) || !withdraws.includes(victim.task)) continue;
    firing?.victims.push(victim.work);
    if (recall(step, region, victim)) continue;
    forget(region, victim);
    spend(step, { ...victim, scope: region.scope });
  }
}

/** Withdraws work that has started, and says whether it has subnets that must confirm. */
function recall(step: Step, region: Region, victim: Enablement): boolean {
  const { composite, indebts } = step.plan.transition(victim.task);
  withdraw(step, region, victim);
  if (indebts) victim.past = inDebt(victim.past);
  if (composite && !victim.result) victim.phase = STOPPING;
  return victim.phase === STOPPING;
}

export function complete(step: Step, region: Region, enablement: Enablement, result: Result): void {
  const transition = step.plan.transition(enablement.task);
  const { role, outputs, detours, counts, ends, commits } = transition;
  const { ref, taken, lingers, error } = result;
  const past = extend(enablement.past, sequence(step, region, enablement, result.past));
  // The task has replaced the marks that it stands for.
  past.marks = result.past.marks;
  forget(region, enablement);
  if (commits && error === null) step.state.amend({ committed: true });

  if (ends !== null && error === null) {
    step.state.regions.put(region);
    const by = { ref, role, past };
    const { fails: code } = transition;
    if (ends === 'net')
      stopScope(step, { scope: region.scope, end: { status: Status.COMPLETED, code }, by });
    else
      stopScope(step, {
        scope: ROOT,
        end: { status: code === null ? Status.CANCELLED : Status.FAILED, code },
        by,
      });
    return;
  }
  const flows =
    error === null ? taken.map((index) => at(outputs, index)) : (detours[error]?.flows ?? []);
  const [credit = NOTHING, kept = null] = lingers
    ? divide(enablement.credit, 2)
    : [enablement.credit];
  step.send(role, 'accept', { ref, credit: kept });

  const expects =
    counts && error === null ? [...enablement.expects, flows.length] : enablement.expects;
  const departure = { work: ref.work, past, expects };
  bequeath(region, transition, departure);
  branchOut(step, region, transition, flows, credit, departure);
}

export function fireDeadline(step: Step, region: Region, clock: Clock): void {
  const transition = step.plan.transition(clock.task);
  const { name, deadline, detours } = transition;
  const flows = detours.at(-1)?.flows ?? [];
  const running = region.enablements.find(({ work }) => work === clock.work);
  const tokens = region.tokens.filter((token) => clock.takes.includes(tokenId(token)));
  const enablement = running ?? enable(region, transition, tokens);
  step.record(Event.Kind.OVERDUE, { task: name, validAt: clock.dueAt });
  clock.firings++;
  // Counted from now, so that a daemon that was down for many periods fires once.
  clock.dueAt = deadline?.everyMs ? step.now + deadline.everyMs : null;

  if (deadline?.keep) {
    const donor = running ?? (tokens[0] as Token);
    const work = digest(
      `${region.scope} ${clock.task} ${clock.takes.join()} reminder ${clock.firings}`,
    );
    logReminder(step, region, work, enablement, tokens);
    const past = { ...enablement.past, spin: 0 };
    branchOut(step, region, transition, flows, share(donor), {
      work,
      past,
      expects: enablement.expects,
    });
    return;
  }

  if (!running) takeTokens(step, region, enablement);
  // A deadline holds while the task's organization is down, so nothing waits for its subnets to stop.
  if (running && recall(step, region, running)) region.leaving.push(running);
  const credit = enablement.phase === STOPPING ? share(enablement) : enablement.credit;
  forget(region, enablement);
  const departure = {
    work: enablement.work,
    past: { ...enablement.past, spin: 0 },
    expects: enablement.expects,
  };
  if (running) bequeath(region, transition, departure);
  branchOut(step, region, transition, flows, credit, departure);
}

function share(holder: { credit: string }): string {
  const [kept = NOTHING, given = NOTHING] = divide(holder.credit, 2);
  holder.credit = kept;
  return given;
}

/** The next holder of the task's mutex sees what this one has written. */
function bequeath(region: Region, { mutex }: Transition, { work, past }: Departure): void {
  if (mutex === null) return;
  region.legacies = [
    ...region.legacies.filter((each) => each.mutex !== mutex),
    { mutex, past, work },
  ];
}

function branchOut(
  step: Step,
  region: Region,
  { id: task, name }: Transition,
  flows: Flow[],
  credit: string,
  { work, past, expects }: Departure,
): void {
  const { scope } = region;
  if (flows.length === 0) {
    spend(step, { scope, work, credit, past });
    return;
  }
  const shares = divide(credit, flows.length);
  for (const flow of flows) {
    const token = {
      scope,
      place: flow.place,
      task,
      work,
      past,
      credit: shares.pop() ?? NOTHING,
      expects,
      revival: null,
    };
    emit(step, flow, token, { name, region });
  }
}
