/** A timer never fires early. It may fire late, but not later than its role's news allows. */
import { type Opening, openingsOf, overlap } from './enabling.js';
import type { Task } from './net.js';
import type { Clock, Run, State } from './state.js';

/** Gives each timer as many clocks as it has offers. Call it after every step. */
export function windClocks(state: State): void {
  for (const run of state.runs) {
    for (const task of run.net.tasks) {
      if (task.afterMs === undefined) continue;
      const offers = countDisjoint(openingsOf(state, run, task));
      const clocks = clocksOf(run, task);
      if (offers === clocks.length) continue;
      // Any of the offers may be the one that went, so the rest have no known latest time.
      const kept = offers > clocks.length ? clocks : clocks.map(({ enabledAt }) => ({ enabledAt }));
      const wound = Array.from({ length: offers }, (_, i) => kept[i] ?? { enabledAt: state.now });
      setClocks(run, task, wound);
    }
  }
}

export function isDue({ now }: State, { run, task }: Opening): boolean {
  return clocksOf(run, task)[0].enabledAt + (task.afterMs ?? 0) <= now;
}

export function dropOldestClock(run: Run, task: Task): void {
  setClocks(run, task, clocksOf(run, task).slice(1));
}

export function isOverdue({ now }: State, { run, task }: Opening): boolean {
  return clocksOf(run, task).some(({ learnedAt = now }) => learnedAt + (task.afterMs ?? 0) <= now);
}

/** Once no message is on its way, every role knows of its timers. */
export function markLearned(state: State): State {
  const { now } = state;
  const next = state.copy();
  for (const run of next.runs) {
    for (const task of run.net.tasks.filter(({ name }) => name in run.clocks)) {
      setClocks(
        run,
        task,
        clocksOf(run, task).map((clock) => ({ learnedAt: now, ...clock })),
      );
    }
  }
  return next;
}

function countDisjoint([first, ...rest]: Opening[]): number {
  return first ? 1 + countDisjoint(rest.filter((other) => !overlap(first, other))) : 0;
}

function clocksOf(run: Run, task: Task): Clock[] {
  return run.clocks[task.name] ?? [];
}

function setClocks(run: Run, task: Task, clocks: Clock[]): void {
  run.clocks = { ...run.clocks, [task.name]: clocks };
}
