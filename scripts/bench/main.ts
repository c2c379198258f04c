import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../../src/api/errors.js';
import { print, remark } from '../../src/cli/terminal.js';
import { namesOf, opponentsIn, rivalsIn } from './engines/rivals.js';
import { tutti } from './engines/tutti.js';
import { isIsolated, rerunIsolated } from './isolation.js';
import { type Measurement, measure, type Method, type Subject } from './measure.js';
import { type Workload, WORKLOADS } from './programs/workload.js';
import { reportOn, toJson, toLines } from './report.js';

const PEERS = fileURLToPath(new URL('../../node_modules/.cache/tutti-peers', import.meta.url));

interface Options extends Method {
  workload: Workload[];
  mode: string[];
  against?: string[];
  peers: string;
  json?: boolean;
}

const program = new Command('npm run bench --')
  .description('Measures three daemons on this machine, and checks every result.')
  .addOption(
    someOf('--workload <names...>', 'what to run', Object.keys(WORKLOADS)).default(
      Object.keys(WORKLOADS),
    ),
  )
  .addOption(
    someOf('--mode <names...>', "who does Tutti's work", tutti.modes).default(['handlers']),
  )
  .option('--warmup <seconds>', 'before measuring', upTo(600), 12)
  .option('--latency <seconds>', 'of one case at a time', upTo(600), 10)
  .option('--load <seconds>', 'of each closed loop', upTo(600), 10)
  .option('--concurrency <list>', 'cases in flight in each closed loop', callerCounts, [64, 256])
  .addOption(
    someOf('--against <rivals...>', 'measure these too, in all modes or one (Linux only)', [
      ...new Set(opponentsIn(PEERS).flatMap(namesOf)),
    ]),
  )
  .option('--peers <dir>', 'where rivals are installed', (dir) => resolve(dir), PEERS)
  .option('--json', 'print JSON')
  .action(bench);

program
  .command('install')
  .description('install rivals into the folder of --peers')
  .addArgument(new Argument('<rivals...>').choices(rivalsIn(PEERS).map(({ name }) => name)))
  .action(install);

function install(names: string[]): void {
  for (const rival of rivalsIn(program.opts<Options>().peers)) {
    if (names.includes(rival.name)) rival.install();
  }
}

async function bench(options: Options): Promise<void> {
  const { against = [], peers, json, warmup, latency, load, concurrency } = options;
  const opponents = opponentsIn(peers).filter((opponent) =>
    namesOf(opponent).some((name) => against.includes(name)),
  );
  const missing = opponents.find(({ engine }) => !engine.isInstalled())?.engine;
  if (missing)
    throw new Error(`First run: npm run bench -- install ${missing.name} --peers ${peers}`);
  if (opponents.length > 0 && !isIsolated()) {
    process.exitCode = await rerunIsolated();
    return;
  }

  const subjects = options.workload.flatMap((workload): Subject[] => [
    ...options.mode.map((mode) => ({ engine: tutti, mode, workload })),
    ...opponents.map((opponent) => ({ ...opponent, workload })),
  ]);
  const method = { warmup, latency, load, concurrency };
  const report = reportOn(await measureInTurn(subjects, method), method);
  print(json ? toJson(report) : toLines(report));
}

async function measureInTurn(subjects: Subject[], method: Method): Promise<Measurement[]> {
  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => interruption.abort(new Error('Interrupted.')));
  }
  const results = [];
  for (const subject of subjects) {
    remark(`Measuring ${subject.workload} on ${subject.engine.name} ${subject.mode}…`);
    results.push(await measure(subject, withinReach(subject, method), interruption.signal));
  }
  return results;
}

function withinReach({ engine, mode }: Subject, method: Method): Method {
  const limit = engine.maxInFlight?.[mode] ?? Infinity;
  if (method.concurrency.every((callers) => callers <= limit)) return method;
  remark(`It gets at most ${limit} cases at a time, as it would not finish more.`);
  const capped = method.concurrency.map((callers) => Math.min(callers, limit));
  return { ...method, concurrency: [...new Set(capped)] };
}

function someOf(flags: string, description: string, choices: string[]): Option {
  return new Option(flags, description).choices(choices);
}

function upTo(limit: number): (text: string) => number {
  return (text) => {
    if (Number(text) > 0 && Number(text) <= limit) return Number(text);
    throw new InvalidArgumentError(`It must be above 0 and at most ${limit}.`);
  };
}

function callerCounts(list: string): number[] {
  return list.split(',').map(upTo(2048)).map(Math.ceil);
}

try {
  await program.parseAsync();
} catch (error) {
  remark(messageOf(error));
  // A measurement that was cut short may still be waiting for its engine.
  process.exit(1);
}
