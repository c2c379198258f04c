/** Random settings: what each organization would have in its `config.yaml`, and its handlers. */
import type { Policy } from '../../../src/choreography/workshop.js';
import type { Random } from '../../../src/simulation/random.js';

export const OWNER = 'olga';
export const AGENTS = ['ann', 'ben'];

export interface Settings {
  resources: Record<string, number>;
  policies: Record<string, Partial<Policy>>;
  handled: string[];
}

export function randomSettings(tasks: string[], random: Random): Settings {
  const resources = { dock: random.between(1, 2), crane: random.pick([0, 1, 1, 1]) };
  const [neediness, automation] = [random.pick([0, 0, 0.4]), random.pick([0, 0.2, 0.6])];
  const policy = (): Partial<Policy> => ({
    attempts: random.between(1, 3),
    maxRuns: random.pick([1, 2, 100]),
    needs: Object.keys(resources).filter(() => random.chance(neediness)),
    waitAtMostMs: random.pick([undefined, 2000]),
    responsible: random.pick([[], AGENTS]),
    escalateAfterMs: random.pick([undefined, 1500]),
  });
  return {
    resources,
    policies: Object.fromEntries(tasks.map((task) => [task, policy()])),
    handled: tasks.filter(() => random.chance(automation)),
  };
}
