import { at, buildGraph, type Graph, placeLabel, type TaskNode } from '../graph.js';
import type { Net } from '../model.js';
import { type Path, taskPath } from '../problem.js';
import { Budget, unlessLimited } from './budget.js';
import { reachable } from './digraph.js';
import { idOf, isTask, type Marking, placeSlot, type Slot, taskSlot } from './marking.js';
import { netGame } from './net-game.js';
import {
  covering,
  type Goal,
  movesOf,
  seek,
  shortestFirst,
  type Trail,
  type Traversal,
} from './search.js';
import { type Asides, findAsides } from './side-branches.js';
import type { Step } from './steps.js';
import { analyzeStructure, type Structure } from './structure.js';
import { StubbornSets } from './stubborn.js';

/** The most steps to spend on shortening an example that has already proved its point. */
const SHORTENING_LIMIT = 500_000;

/** One net, with the questions that the checks ask of it, and its names for their reports. */
export class NetAnalysis {
  readonly graph: Graph;
  readonly structure: Structure;
  /** The tasks to which a path leads from the start, in flow order. */
  readonly tasks: TaskNode[];
  readonly asides: Asides;
  readonly sets: StubbornSets;
  readonly start: Marking;

  constructor(readonly net: Net) {
    this.graph = buildGraph(net);
    this.structure = analyzeStructure(this.graph);
    this.tasks = this.structure.order
      .filter(isTask)
      .map((slot) => at(this.graph.tasks, idOf(slot)));
    this.asides = findAsides(this.structure);
    this.sets = new StubbornSets(netGame(this.structure));
    this.start = [placeSlot(this.graph.start)].filter((slot) => this.sets.game.uses(slot));
  }

  /** A run that meets the goal, if there is one. */
  findAny(
    goal: Goal,
    budget: Budget,
    from: Trail = { marking: this.start },
    traverse?: Traversal,
  ): Trail | undefined {
    const focused = { ignores: this.#asidesThatMiss(goal.keep), ...goal };
    return seek(this.sets, from, focused, budget, traverse);
  }

  /** A shortest such run, unless that is too dear. */
  find(goal: Goal, budget: Budget, from?: Trail): Trail | undefined {
    const some = this.findAny(goal, budget, from);
    if (!some) return undefined;
    const allowance = new Budget(SHORTENING_LIMIT, budget);
    return unlessLimited(() => this.findAny(goal, allowance, from, shortestFirst)) ?? some;
  }

  isAside({ kind, task }: Step): boolean {
    return kind === 'reminder' && this.asides.tasks.has(task.id);
  }

  /** Trying each of these both ways would double a search for nothing. */
  #asidesThatMiss(slots: readonly Slot[]): (step: Step) => boolean {
    const inside = (slot: Slot): boolean => this.asides.slots.has(slot);
    const upstream = reachable(slots, (slot) => this.structure.flow.previous(slot).filter(inside));
    return (step) => this.isAside(step) && !step.outcomes.flat().some((slot) => upstream.has(slot));
  }

  /** A run after which both slots hold a token; two, if they are the same. */
  findTogether(a: Slot, b: Slot, budget: Budget): Trail | undefined {
    return this.structure.concurrency.has(a, b) ? this.find(covering([a, b]), budget) : undefined;
  }

  /** An example for a problem that is certain without it: none if it is too dear to find. */
  runTo({ id }: TaskNode, budget: Budget): string[] | undefined {
    const trail = unlessLimited(() => this.find(covering([taskSlot(id)]), budget));
    return trail && this.runOf(trail);
  }

  /** The names of the tasks that a trail starts, or that miss their deadline unstarted, in order. */
  runOf(trail: Trail, since?: Trail): string[] {
    return movesOf(trail, since)
      .filter(({ step }) => step.joins)
      .map(({ step }) => this.nameOf(taskSlot(step.task.id)));
  }

  nameOf(slot: Slot): string {
    const id = idOf(slot);
    return isTask(slot) ? at(this.graph.tasks, id).task.name : placeLabel(this.graph, id);
  }

  pathOf({ id }: { id: number }, ...rest: Path): Path {
    return taskPath(this.net, at(this.graph.tasks, id).task, ...rest);
  }
}
