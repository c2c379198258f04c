import type { Budget } from './budget.js';
import { components } from './digraph.js';
import type { Move } from './game.js';
import { keyOf, type Marking, type Slot, taskSlot } from './marking.js';
import { shortestFirst, type Trail } from './search.js';
import type { Step } from './steps.js';
import type { Structure } from './structure.js';
import type { StubbornSets } from './stubborn.js';

export interface State {
  marking: Marking;
  edges: { move: Move; to: State }[];
}

export interface WalkOptions {
  /** The steps that are taken before any other. */
  urgent?: ReadonlySet<Step>;
  /** The slots whose tokens move next, so that they do not pile up. */
  eager?: ReadonlySet<Slot>;
  /** Fewer tokens that may stand for those after a move, as both can only lead to the net's end. */
  shortcut?(move: Move): Marking | undefined;
  onDeadlock?(): void;
}

/**
 * The runs of a net, with independent steps taken in just one order. It keeps every deadlock,
 * whether the net can always finish and, unless it takes a shortcut, every task that can start and
 * any cycle of `urgent` steps alone.
 */
export class StateSpace {
  readonly #states = new Map<string, State>();
  readonly #unexplored: { state: State; moves: Iterator<Move> }[] = [];
  readonly #ranks: Map<Slot, number>;
  readonly #shortest = new Map<State, { trail: Trail; rank: number }>();
  readonly start: State;
  /** The states in which tokens remain and none can move; some, if the walk was cut short. */
  readonly deadlocks: State[] = [];
  canComplete = false;
  tookShortcut = false;

  constructor(
    private readonly sets: StubbornSets,
    { order }: Structure,
    start: Marking,
    private readonly options: WalkOptions = {},
  ) {
    // Keeping to one branch until it must wait stops the choices of several from multiplying.
    this.#ranks = new Map(order.map((slot, rank) => [slot, rank]));
    this.start = this.stateAt(start);
  }

  get states(): State[] {
    return [...this.#states.values()];
  }

  stateAt(marking: Marking): State {
    const key = keyOf(marking);
    let state = this.#states.get(key);
    if (!state) {
      state = { marking, edges: [] };
      this.#states.set(key, state);
    }
    return state;
  }

  /** Goes depth first and move by move, to reach some ends even where it cannot reach them all. */
  explore(budget: Budget): void {
    this.#enter(this.start, budget);
    do {
      for (let top = this.#unexplored.at(-1); top; top = this.#unexplored.at(-1)) {
        const next = top.moves.next();
        if (next.done) {
          this.#unexplored.pop();
          continue;
        }
        const known = this.#states.size;
        const shortcut = this.options.shortcut?.(next.value);
        this.tookShortcut ||= shortcut !== undefined;
        const to = this.stateAt(shortcut ?? next.value.marking);
        top.state.edges.push({ move: { ...next.value, marking: to.marking }, to });
        if (this.#states.size > known) this.#enter(to, budget);
      }
    } while (this.#attendToIgnored(budget));
  }

  /** The sets of states that a run can enter, go round in, and never leave. */
  traps(isExit: (move: Move) => boolean = () => true): State[][] {
    const next = ({ edges }: State): State[] =>
      edges.filter(({ move }) => isExit(move)).map(({ to }) => to);
    return components([this.start], next).filter((members) => {
      const [inside, targets] = [new Set(members), members.flatMap(next)];
      return targets.length > 0 && targets.every((target) => inside.has(target));
    });
  }

  /** To be asked only once the exploration is over. */
  shortestTrailTo(targets: readonly State[]): Trail {
    if (this.#shortest.size === 0) {
      const record = (trail: Trail): boolean => {
        this.#shortest.set(this.stateAt(trail.marking), { trail, rank: this.#shortest.size });
        return false;
      };
      shortestFirst({ marking: this.start.marking }, record, ({ marking }) =>
        this.stateAt(marking).edges.map(({ move }) => move),
      );
    }
    const ways = targets.flatMap((state) => this.#shortest.get(state) ?? []);
    return ways.reduce((best, way) => (way.rank < best.rank ? way : best)).trail;
  }

  /**
   * The stubborn set that moves the fewest tokens. Ending the net would disable everything, so it
   * is never a reason to follow other steps, nor a stand-in for them: it is just added.
   */
  #chooseSteps(marking: Marking, budget: Budget): Step[] {
    const candidates = this.#inOrder(marking, budget);
    const isEnabled = (step: Step): boolean => !this.sets.game.obstacle(step, marking, budget);
    let best: { steps: Step[]; width: number; tier: number } | undefined;
    for (const step of candidates) {
      const tier = this.#tier(step);
      if (best && (best.width <= 1 || best.tier !== tier)) break;
      if (step.ends || !isEnabled(step)) continue;
      const steps = this.sets.around(step, marking, budget).map((lead) => lead.step);
      const width = new Set(steps.flatMap(({ takes }) => takes[0] ?? [])).size;
      if (!best || width < best.width) best = { steps, width, tier };
    }
    return [...(best?.steps ?? []), ...candidates.filter((step) => step.ends && isEnabled(step))];
  }

  /** An endless loop in one branch must not keep the others from their turn. */
  #attendToIgnored(budget: Budget): boolean {
    budget.spend(20 * this.#states.size);
    let found = false;
    for (const trap of this.traps(({ step }) => !step.ends)) {
      const taken = new Set(trap.flatMap(({ edges }) => edges.map(({ move }) => move.step)));
      // An ignored step is enabled all through the trap, so any one state shows it.
      const state = trap[0] as State;
      const ignored = this.#inOrder(state.marking, budget).find(
        (step) => !taken.has(step) && !this.sets.game.obstacle(step, state.marking, budget),
      );
      if (!ignored) continue;
      const steps = this.sets.around(ignored, state.marking, budget).map(({ step }) => step);
      this.#follow(state, steps, budget);
      found = true;
    }
    return found;
  }

  #enter(state: State, budget: Budget): void {
    const steps = this.#chooseSteps(state.marking, budget);
    if (steps.length > 0) this.#follow(state, steps, budget);
    else if (!state.marking.some((slot) => this.sets.game.isPending(slot))) this.canComplete = true;
    else {
      this.deadlocks.push(state);
      this.options.onDeadlock?.();
    }
  }

  #follow(state: State, steps: Step[], budget: Budget): void {
    const { game } = this.sets;
    const fresh = new Set(steps);
    for (const { move } of state.edges) fresh.delete(move.step);
    function* moves(): Generator<Move> {
      for (const step of fresh) yield* game.moves(step, state.marking, budget);
    }
    this.#unexplored.push({ state, moves: moves() });
  }

  #inOrder(marking: Marking, budget: Budget): Step[] {
    budget.spend(2 * marking.length);
    return this.sets
      .candidates(marking)
      .sort((a, b) => this.#tier(a) - this.#tier(b) || this.#rank(a) - this.#rank(b));
  }

  #tier(step: Step): number {
    const { urgent, eager } = this.options;
    if (urgent?.has(step)) return 0;
    return eager?.has(taskSlot(step.task.id)) ? 1 : 2;
  }

  #rank({ task }: Step): number {
    return this.#ranks.get(taskSlot(task.id)) ?? 0;
  }
}
