import { availableParallelism, cpus } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../../../src/api/errors.js';
import { print, remark } from '../../../src/cli/terminal.js';
import { withRig } from '../measure.js';
import { toJson, toLines } from './report.js';
import { backlog } from './studies/backlog.js';
import { commands } from './studies/commands.js';
import { delay } from './studies/delay.js';
import { organizations } from './studies/organizations.js';
import { overload } from './studies/overload.js';
import { patterns } from './studies/patterns.js';
import { soak } from './studies/soak.js';
import { values } from './studies/values.js';
import { waiting } from './studies/waiting.js';
import { Scale, type Study, type Table } from './study.js';

const STUDIES = {
  patterns,
  waiting,
  backlog,
  organizations,
  values,
  delay,
  overload,
  soak,
  commands,
} satisfies Record<string, Study>;
type StudyName = keyof typeof STUDIES;
const ALL = Object.keys(STUDIES) as StudyName[];

const LONGEST_STUDY_S = 3600;

const program = new Command('npm run bench:wide --')
  .description('Measures daemons on many schemas and sizes, and checks every result.')
  .addArgument(new Argument('[studies...]', 'what to run; by default all').choices(ALL))
  .option('--scale <factor>', 'shrink counts and durations, for a quick try', parseFactor, 1)
  .option('--json', 'print JSON')
  .action(bench);

async function bench(names: StudyName[], options: { scale: number; json?: true }): Promise<void> {
  const { scale, json } = options;
  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => interruption.abort(new Error('Interrupted.')));
  }

  const studies: Partial<Record<StudyName, Table[]>> = {};
  for (const name of names.length > 0 ? names : ALL) {
    remark(`Measuring ${name}…`);
    const bounds = { name, limitS: LONGEST_STUDY_S, interruption: interruption.signal };
    const tables = await withRig(bounds, (rig) => STUDIES[name](rig, new Scale(scale)));
    studies[name] = tables;
    if (!json) print([...tables.flatMap(toLines), '']);
  }

  const { platform, version: node } = process;
  const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), platform, node };
  const closing = `All results were right. Scale ${scale}, ${machine.cores} cores, Node ${node}.`;
  print(json ? toJson({ machine, scale, studies }) : closing);
}

function parseFactor(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError('It must be above 0 and at most 1.');
}

try {
  await program.parseAsync();
} catch (error) {
  remark(messageOf(error));
  // A study that was cut short may still be waiting for its daemons.
  process.exit(1);
}
