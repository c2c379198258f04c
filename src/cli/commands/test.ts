import { randomInt } from 'node:crypto';
import { dirname, isAbsolute, join } from 'node:path';
import { messageOf } from '../../api/errors.js';
import { readText } from '../../node/text-file.js';
import { type Compiled, compileSource } from '../../partition/compile.js';
import { type Document, readDocument } from '../../schema/document.js';
import { describeProblem, type Position, type Problem } from '../../schema/problem.js';
import { ALL_FAULTS, NO_FAULTS } from '../../simulation/faults.js';
import { checkScenarioFile, type ScenarioFile } from '../../simulation/scenario-file.js';
import { play } from '../../simulation/scenario.js';
import { SimulatedStage } from '../../simulation/simulated-stage.js';
import type { WorldOptions } from '../../simulation/world.js';
import { compileFile } from '../compile-file.js';
import { type Context, show } from '../terminal.js';

interface Outcome {
  file: string;
  /** Absent if the file itself could not be used. */
  scenario?: string;
  ok: boolean;
  line?: number;
  message?: string;
}

export async function test(
  context: Context,
  files: string[],
  options: { faults?: boolean; seed?: number },
): Promise<void> {
  const { faults = false, seed = faults ? randomInt(1e9) : 0 } = options;
  const results: Outcome[] = [];
  for (const file of files) {
    results.push(...(await testFile(file, { seed, faults: faults ? ALL_FAULTS : NO_FAULTS })));
  }
  const failed = results.filter(({ ok }) => !ok).length;
  const passed = results.length - failed;
  show(context, { passed, failed, seed, results }, () => [
    ...results.flatMap(describe),
    '',
    ...(faults ? [`To repeat this run, use --faults --seed ${seed}`] : []),
    `${passed} passed, ${failed} failed`,
  ]);
  if (failed > 0) process.exitCode = 1;
}

async function testFile(
  file: string,
  world: Pick<WorldOptions, 'seed' | 'faults'>,
): Promise<Outcome[]> {
  let suite;
  try {
    suite = readSuite(file);
  } catch (error) {
    return [{ file, ok: false, message: messageOf(error) }];
  }
  const { document, compiled, scenarios } = suite;
  const outcomes: Outcome[] = [];
  for (const [index, scenario] of scenarios.entries()) {
    const failure = await play(scenario, new SimulatedStage(compiled, world));
    const outcome: Outcome = { file, scenario: scenario.name, ok: !failure };
    if (failure) {
      const incidents = failure.incidents.map((incident) => `Incident at ${incident}`);
      outcome.line = document.locate(['scenarios', index, ...failure.path]).line;
      outcome.message = [`${file}:${outcome.line}: ${failure.message}`, ...incidents].join('\n');
    }
    outcomes.push(outcome);
  }
  return outcomes;
}

function readSuite(file: string): {
  document: Document;
  compiled: Compiled;
  scenarios: ScenarioFile['scenarios'];
} {
  const document = readDocument(readText(file));
  const locate = (problem: Problem, ...prefix: string[]): Problem & Position => ({
    ...problem,
    ...document.locate([...prefix, ...problem.path]),
  });
  if (document.problems.length > 0) throw complaint(file, document.problems);
  const problems = checkScenarioFile(document.value).map((problem) => locate(problem));
  if (problems.length > 0) throw complaint(file, problems);

  // An unsound schema may be played: a scenario is a good way to see what is wrong with it.
  const { schema, scenarios } = document.value as ScenarioFile;
  if (typeof schema === 'string') {
    const path = isAbsolute(schema) ? schema : join(dirname(file), schema);
    return { document, compiled: compileFile(path), scenarios };
  }
  const { compiled, problems: mistakes } = compileSource(schema);
  if (!compiled)
    throw complaint(
      file,
      mistakes.map((problem) => locate(problem, 'schema')),
    );
  return { document, compiled, scenarios };
}

function complaint(file: string, problems: (Problem & Position)[]): Error {
  return new Error(problems.map((problem) => describeProblem(file, problem)).join('\n'));
}

function describe({ file, scenario, ok, message }: Outcome): string[] {
  const title = `${ok ? '✓' : '✗'} ${file}${scenario === undefined ? '' : ` › ${scenario}`}`;
  return [title, ...(message?.split('\n') ?? []).map((line) => `    ${line}`)];
}
