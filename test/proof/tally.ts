import type { Trial } from './prove.js';

/** Sums trials up. A construct counts for a run only if the run that explains it used it. */
export class Tally {
  runs = 0;
  readonly seeds = new Set<number>();
  readonly exercised = new Map<string, number>();
  /** Runs that the game forbids, or for which the search gave up. */
  readonly unproved: Trial[] = [];

  add(trial: Trial): void {
    const { seed, judgement } = trial;
    this.runs++;
    this.seeds.add(seed);
    if (judgement.verdict !== 'allowed') this.unproved.push(trial);
    else
      for (const name of judgement.exercised)
        this.exercised.set(name, (this.exercised.get(name) ?? 0) + 1);
  }

  toString(): string {
    const count = (verdict: string) =>
      this.unproved.filter(({ judgement }) => judgement.verdict === verdict).length;
    const rows = [...this.exercised].sort(([a], [b]) => a.localeCompare(b));
    return [
      'Runs with each construct:',
      ...rows.map(([name, runs]) => `${String(runs).padStart(8)}  ${name}`),
      `${this.runs} runs of ${this.seeds.size} schemas: ${count('forbidden')} violations, ${count('undecided')} undecided.`,
    ].join('\n');
  }
}
