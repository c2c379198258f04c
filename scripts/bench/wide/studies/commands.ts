/** How long the command line takes, against Node doing nothing. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { TUTTI } from '../../../../src/cli/local-cluster.js';
import { ORGS } from '../../programs/workload.js';
import { deploy } from '../cases.js';
import { INITIATOR, launch } from '../cluster.js';
import { median, ratio, timeMs } from '../figures.js';
import { workloadSchema } from '../schemas.js';
import type { Study } from '../study.js';

const ROUNDS = 30;
const KEY = 'order-1';

interface Command {
  name: string;
  parameters: string[];
  prints: RegExp;
}

const COMMANDS: Command[] = [
  { name: 'node -e 0', parameters: ['-e', '0'], prints: /^$/ },
  { name: 'tutti --help', parameters: [TUTTI, '--help'], prints: /^Usage: tutti/ },
  { name: 'tutti status', parameters: [TUTTI, 'status', KEY], prints: /completed/ },
];

export const commands: Study = async (rig, scale) => {
  const cluster = await launch(rig, ORGS);
  const chain = await deploy(cluster, workloadSchema('chain10'), { key: () => KEY });
  await chain.runCases(1, 1);

  const { dir } = cluster.member(INITIATOR);
  const timed = COMMANDS.map((command) => ({ command, times: [] as number[] }));
  // They take turns, so that a slow spell of the machine falls on all.
  for (let round = 0; round < scale.count(ROUNDS); round++) {
    for (const { command, times } of timed) times.push(await timeMs(() => run(command, dir)));
  }
  const medians = timed.map(({ times }) => median(times));
  const rows = COMMANDS.map(({ name }, index) => ({
    command: name,
    'median ms': medians[index],
    '÷ node': ratio(medians[index], medians[0]),
  }));
  return [{ title: 'Commands', rows }];
};

async function run({ name, parameters, prints }: Command, dir: string): Promise<void> {
  const env = { ...process.env, TUTTI_DIR: dir };
  const { stdout } = await promisify(execFile)(process.execPath, parameters, { env });
  if (!prints.test(stdout)) throw new Error(`${name} printed something else:\n${stdout}`);
}
