/** One case, all in one place. A step copies the state and changes the copy. */
import assert from 'node:assert/strict';
import type { Fields, Past } from './data.js';
import type { Marking } from './marking.js';
import type { Net, Rules, Task } from './net.js';

export type Ending = 'completed' | 'cancelled';

/** One run of a net. Ids are paths, so an id begins with those of all that encloses it. */
export interface Run {
  id: string;
  net: Net;
  caller?: { job: string; index: number };
  marking: Marking;
  /** The latest completed write of each field, on whatever branch. */
  latest: Past;
  /** By mutex: the past that its last holder left. */
  legacies: Record<string, Past>;
  /** By timer: a clock for each of its offers, oldest first. */
  clocks: Record<string, Clock[]>;
  /** Set once it has been asked to stop. */
  stop?: Stop;
}

export interface Stop {
  /** The ending of the one canceller whose result counts. */
  winner?: Ending;
  byInitiator?: boolean;
}

export interface Clock {
  enabledAt: number;
  /** When the timer's role must have learned of it, at the latest. */
  learnedAt?: number;
}

/** A task that has started. */
export interface Job {
  id: string;
  run: string;
  task: Task;
  past: Past;
  /**
   * - `stopping`: a `cancels` list has withdrawn it, and what runs beneath it has yet to stop.
   * - `abandoned`: withdrawn ahead of its scope, which is being stopped.
   * - `completed`: its `outputs` wait until all that it has withdrawn has stopped.
   * - `detached`: it has gone on, and only its instances are left.
   */
  phase: 'busy' | 'stopping' | 'abandoned' | 'completed' | 'detached';
  outputs: string[];
  /** The id of its work item. */
  item?: string;
  /** What the history calls it, once work beneath it has been claimed. */
  alias?: string;
  /** The runs beneath it: what each is passed, an item for each, and what the finished ones wrote. */
  passes: Fields;
  items: unknown[];
  /** Items travel as tokens do, so those of two completions may arrive in either order. */
  arriving: unknown[][];
  opened: number;
  results: Record<number, Fields>;
}

export const ROOT = '/';

export class State {
  now = 0;
  outcome?: { status: Ending; output?: Fields };
  /** The constructs that the steps so far have used. No rule depends on it. */
  exercised: readonly string[] = [];
  runs: Run[] = [];
  jobs: Job[] = [];

  constructor(readonly rules: Rules) {}

  /** The lists and records inside runs and jobs are shared, so replace them to change them. */
  copy(): State {
    const runs = this.runs.map((run) => ({ ...run }));
    const jobs = this.jobs.map((job) => ({ ...job }));
    return Object.assign(new State(this.rules), this, { runs, jobs });
  }

  run(id: string): Run {
    return found(this.runs, id);
  }

  job(id: string): Job {
    return found(this.jobs, id);
  }

  workOn(item: string): Job | undefined {
    return this.jobs.find((job) => job.item === item);
  }

  jobsOf(run: Run): Job[] {
    return this.jobs.filter((job) => job.run === run.id);
  }

  /** The jobs that a run lies beneath, nearest first. */
  callersOf(run: Run): Job[] {
    const job = run.caller && this.job(run.caller.job);
    return job ? [job, ...this.callersOf(this.run(job.run))] : [];
  }

  removeBeneath({ id }: Run | Job): void {
    const stays = (other: Run | Job) => other.id === id || !other.id.startsWith(id);
    this.runs = this.runs.filter(stays);
    this.jobs = this.jobs.filter(stays);
  }

  remove(part: Run | Job): void {
    this.removeBeneath(part);
    this.runs = this.runs.filter((run) => run !== part);
    this.jobs = this.jobs.filter((job) => job !== part);
  }

  note(...constructs: (string | false | undefined)[]): void {
    for (const name of constructs) {
      if (name && !this.exercised.includes(name)) this.exercised = [...this.exercised, name];
    }
  }

  /** Equal for states that differ only in the order of the steps that led to them. */
  key(): string {
    const runs = this.runs.map(({ id, marking, latest, legacies, clocks, stop }) => {
      const tokens = marking.tokens.map(({ place, past }) => place + pastKey(past)).sort();
      return (
        id + tokens + pastKey(latest) + JSON.stringify([marking.debts, legacies, clocks, stop])
      );
    });
    const jobs = this.jobs.map(({ id, task, past, ...rest }) => {
      // Jobs with nothing beneath them can swap ids without changing anything.
      return (rest.opened > 0 ? id : task.name) + pastKey(past) + JSON.stringify(rest);
    });
    return [JSON.stringify(this.outcome), ...runs.sort(), ...jobs.sort()].join();
  }
}

function found<Part extends Run | Job>(parts: Part[], id: string): Part {
  const part = parts.find((each) => each.id === id);
  assert(part, `the game has no ${id}`);
  return part;
}

const pastKeys = new WeakMap<Past, string>();

function pastKey(past: Past): string {
  const key = pastKeys.get(past) ?? JSON.stringify(past);
  pastKeys.set(past, key);
  return key;
}
