import { Enablement, type Region, type Token, type Transition } from '#proto';
import { NOTHING, sum } from '../case/credit.js';
import { digest } from '../case/ids.js';
import { inDebt, merge } from '../case/past.js';
import { concat, keep } from '../lists.js';
import { firingOf, logFiring } from '../operations/firings.js';
import type { Step } from '../step.js';
import { clockOn, startClock } from './deadlines.js';
import { satisfy } from './joins.js';
import { forget, hasStarted, refOf, spend, tokenId, withdraw } from './region.js';

/** Makes a region's offers match its tokens: one for each way in which a task could start now. */
export function reviseOffers(step: Step, region: Region): void {
  swallowLatecomers(step, region);
  for (const offer of region.enablements) {
    if (hasStarted(offer) || stillStands(step, region, offer)) continue;
    forget(region, offer);
    withdraw(step, region, offer);
  }
  region.wants = mutexesOf(step, region, isOnOffer);
  for (const task of tasksFedBy(step, region.tokens)) {
    while (makeOffer(step, region, step.plan.transition(task)));
  }
}

/** In the order of the tokens. */
function tasksFedBy({ plan }: Step, tokens: Token[]): Iterable<number> {
  let fed: number[] = [];
  for (const { place } of tokens) {
    const { consumers } = plan.place(place);
    if (fed.length === 0) fed = consumers;
    else for (const task of consumers) if (!fed.includes(task)) fed = concat(fed, [task]);
  }
  return fed;
}

/** The start of a task: only now are its tokens gone. */
export function takeTokens(
  step: Step,
  region: Region,
  enablement: Enablement,
  taken = region.tokens.filter((token) => enablement.takes.includes(tokenId(token))),
): void {
  const { id: task, quorum, inputs } = step.plan.transition(enablement.task);
  const { work, takes } = enablement;
  logFiring(step, region, enablement, taken);
  region.tokens = keep(region.tokens, (token) => !taken.includes(token));
  const clock = clockOn(region, task, takes);
  if (clock) clock.work = work;
  enablement.credit = sum(taken.map(({ credit }) => credit));
  enablement.phase = Enablement.Phase.RUNNING;
  enablement.takes = [];
  if (quorum === null) return;
  const owed = inputs.filter((place) => !taken.some((token) => token.place === place));
  region.debts.push(...owed.map((place) => ({ task, place, work })));
  swallowLatecomers(step, region);
}

function swallowLatecomers(step: Step, region: Region): void {
  if (region.debts.length === 0) return;
  region.debts = region.debts.filter(({ place, work }) => {
    const late = region.tokens.find((token) => token.place === place);
    if (!late) return true;
    region.tokens = region.tokens.filter((token) => token !== late);
    firingOf(step, work ?? '')?.tokens.push(late);
    spend(step, { ...late, work: work ?? late.work });
    return false;
  });
}

function stillStands(step: Step, region: Region, offer: Enablement): boolean {
  const transition = step.plan.transition(offer.task);
  const { takes, watches } = offer;
  if (watches !== null && !region.tokens.some((token) => tokenId(token) === watches)) return false;
  if (isLocked(step, region, transition)) return false;
  // An OR-join must take all that has arrived, so a new token makes it a different offer.
  const isOwn = (token: Token): boolean => takes.includes(tokenId(token));
  const candidates = transition.join === 'or' ? region.tokens : region.tokens.filter(isOwn);
  const tokens = satisfy(step.plan, region, transition, candidates);
  return tokens?.length === takes.length && tokens.every(isOwn);
}

function makeOffer(step: Step, region: Region, transition: Transition): boolean {
  const { id: task, join, milestone, mutex, contested } = transition;
  if (region.tokens.length === 0) return false;
  const open = keep(region.enablements, (other) => other.task === task && isOnOffer(other));
  // What these joins do next depends on what their last firing leaves behind.
  if (open.length > 0 && (join === 'or' || join === 'quorum')) return false;
  const free = open.length === 0 ? region.tokens : unpromised(region, open);
  const tokens = satisfy(step.plan, region, transition, free);
  if (!tokens) return false;
  startClock(region, transition, tokens);
  if (milestone !== null && !region.tokens.some(({ place }) => place === milestone)) return false;
  if (mutex !== null) region.wants = concat(region.wants, [mutex]);
  if (isLocked(step, region, transition)) return false;

  // A task that `undoes` can begin an undo and then lose, so the case's end must look for one.
  if (contested && transition.unwinds) for (const token of tokens) token.past = inDebt(token.past);
  const offer = enable(region, transition, tokens);
  region.enablements = concat(region.enablements, [offer]);
  // Where nothing else can touch the tokens, nobody can tell that they are taken early.
  if (!contested) takeTokens(step, region, offer, tokens);
  step.send(transition.role, 'offer', { ref: refOf(region, offer), past: offer.past });
  return true;
}

function unpromised({ tokens }: Region, offers: Enablement[]): Token[] {
  const promised = new Set(offers.flatMap(({ takes }) => takes));
  return tokens.filter((token) => !promised.has(tokenId(token)));
}

export function enable(region: Region, transition: Transition, tokens: Token[]): Enablement {
  const { id: task, join, milestone, mutex, contested } = transition;
  const watched = region.tokens.find(({ place }) => place === milestone);
  const pasts = tokens.map(({ past }) => past);
  if (watched) pasts.push(watched.past);
  for (const legacy of region.legacies) if (legacy.mutex === mutex) pasts.push(legacy.past);
  const takes = tokens.map(tokenId);
  if (takes.length > 1) takes.sort();
  const expects = tokens[0]?.expects ?? [];
  return {
    // The same tokens give the same id after a crash. Only a contested task is offered twice.
    work: digest(`${region.scope} ${task} ${takes.join()} ${contested ? region.offersMade++ : ''}`),
    task,
    phase: Enablement.Phase.OFFERED,
    takes,
    watches: watched ? tokenId(watched) : null,
    past: merge(pasts),
    credit: NOTHING,
    expects: join === 'matched' ? expects.slice(0, -1) : expects,
    result: null,
  };
}

export function mutexesHeld(step: Step, region: Region): number[] {
  return mutexesOf(step, region, hasStarted);
}

function isOnOffer(enablement: Enablement): boolean {
  return !hasStarted(enablement);
}

function mutexesOf(step: Step, region: Region, counts: (each: Enablement) => boolean): number[] {
  const mutexes = [];
  for (const enablement of region.enablements) {
    const { mutex } = step.plan.transition(enablement.task);
    if (mutex !== null && counts(enablement)) mutexes.push(mutex);
  }
  return mutexes;
}

function isLocked(step: Step, region: Region, { mutex }: Transition): boolean {
  if (mutex === null) return false;
  const elsewhere = step.state.regions.inGroup(`holds ${mutex}`).some((other) => other !== region);
  return elsewhere || mutexesHeld(step, region).includes(mutex);
}
