/** The questions that the `waiting` study puts to a store. */
import type { CaseFilter, WorkFilter } from '../../../src/api/types.js';
import type { Client } from '../../../src/client/client.js';
import { median, timeMs } from './figures.js';

/** The cases of rare.yaml. They are the oldest, so a scan from the newest finds them last. */
export const RARE_CASES = 10;

const PAGE = 100;
const LEASE_MS = 24 * 3600 * 1000;

interface Query {
  /** Gives the items that it finds. */
  ask: () => Promise<unknown[]>;
  finds: number;
}

export function keyOf(id: number): string {
  return `order-${id}`;
}

/** The median time of each query in ms, after as many rounds that warm it up. */
export async function timeQueries(
  client: Client,
  waitingCases: number,
  rounds: number,
): Promise<Record<string, number>> {
  const medians: Record<string, number> = {};
  for (const [name, { ask, finds }] of Object.entries(queriesOf(client, waitingCases))) {
    const askAndCheck = async (): Promise<void> => {
      const { length } = await ask();
      if (length !== finds) throw new Error(`"${name}" found ${length} items, not ${finds}.`);
    };
    const times = [];
    while (times.length < 2 * rounds) times.push(await timeMs(askAndCheck));
    medians[name] = median(times.slice(rounds));
  }
  return medians;
}

function queriesOf(client: Client, waitingCases: number): Record<string, Query> {
  // Each look-up is of another case, so that no cache of recent ones answers it.
  const someKey = (): string => keyOf(1 + Math.floor(Math.random() * waitingCases));
  const cases = (filter: CaseFilter, finds: number): Query => ({
    ask: async () => (await client.cases({ ...filter, limit: PAGE })).items,
    finds,
  });
  const work = (filter: () => WorkFilter, finds: number): Query => ({
    ask: async () => (await client.work({ ...filter(), limit: PAGE })).items,
    finds,
  });
  const claim = (tasks: string[] | undefined, finds: number): Query => ({
    ask: () => client.claim({ tasks, leaseMs: LEASE_MS }),
    finds,
  });
  const byKey = async (key = someKey()): Promise<unknown[]> =>
    [await client.status(key)].filter((found) => found.key === key && found.work.length > 0);

  return {
    'list cases': cases({}, PAGE),
    'list running cases': cases({ status: 'running' }, PAGE),
    'list completed cases (none)': cases({ status: 'completed' }, 0),
    'list failed cases (none)': cases({ status: 'failed' }, 0),
    'list cases with incidents (none)': cases({ incidents: true }, 0),
    'list by schema': cases({ schema: 'waiting' }, PAGE),
    'list by schema (few)': cases({ schema: 'rare' }, RARE_CASES),
    'list by schema (none)': cases({ schema: 'chain10' }, 0),
    'list running by schema (few)': cases({ schema: 'rare', status: 'running' }, RARE_CASES),
    'find by key': { ask: byKey, finds: 1 },
    'list work': work(() => ({}), PAGE),
    'list work by task': work(() => ({ task: 'approve' }), PAGE),
    'list work by task (few)': work(() => ({ task: 'inspect' }), RARE_CASES),
    'list work by schema and task (none)': work(() => ({ task: 'rare/approve' }), 0),
    'list work by key': work(() => ({ case: someKey() }), 1),
    claim: claim(undefined, 1),
    'claim by task': claim(['approve'], 1),
    'claim by task (none)': claim(['s0'], 0),
    'claim by schema and task (none)': claim(['rare/approve'], 0),
  };
}
