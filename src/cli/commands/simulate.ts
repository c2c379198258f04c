import { randomInt } from 'node:crypto';
import { TuttiError } from '../../api/errors.js';
import type { Fields } from '../../api/types.js';
import { describeDuration } from '../../drawing/captions.js';
import { ALL_FAULTS, NO_FAULTS } from '../../simulation/faults.js';
import type { RunEvent } from '../../simulation/free-run-record.js';
import { type FreeRun, runFreely } from '../../simulation/free-run.js';
import { compileFile } from '../compile-file.js';
import { jsonArgument } from '../inputs.js';
import { brief, type Context, show, table } from '../terminal.js';

interface Options {
  input?: string;
  seed?: number;
  faults?: boolean;
  steps: number;
}

export function simulate(context: Context, file: string, options: Options): void {
  const { seed = randomInt(1e9), faults = false, steps } = options;
  const run = runFreely(compileFile(file), {
    seed,
    maxSteps: steps,
    faults: faults ? ALL_FAULTS : NO_FAULTS,
    input: options.input === undefined ? undefined : parseInput(options.input),
  });
  show(context, { seed, faults, ...run }, () => [
    ...table(
      run.events.flatMap((event, index) => [...pause(run.events[index - 1], event), row(event)]),
    ),
    '',
    ...describeEnding(run),
    `To repeat this run, use the same options with --seed ${seed}`,
  ]);
  if (run.ending === 'incident') process.exitCode = 1;
}

function parseInput(text: string): Fields {
  const input = jsonArgument(text, '--input');
  if (typeof input === 'object' && input !== null && !Array.isArray(input)) return input as Fields;
  throw new TuttiError('invalid_input', '--input must be a JSON object of fields.');
}

function pause(previous: RunEvent | undefined, { at }: RunEvent): string[][] {
  const ms = Date.parse(at) - Date.parse(previous?.at ?? at);
  return ms > 0 ? [['', `… ${describeDuration(ms)} later`]] : [];
}

function row({ org, event, task, party, detail, input, data }: RunEvent): string[] {
  const name = String(task);
  switch (event) {
    case 'started':
      return [org, 'starts the case', ...fields('with', data)];
    case 'handed-off':
      return [org, `  → ${String(party)}`, `hands off ${task ?? 'the start'} → ${String(detail)}`];
    case 'overdue':
      return [org, `finds ${task ?? 'the case'} overdue`];
    case 'withdrawn':
      return [org, `loses ${name}`];
    default:
      return [
        org,
        `${input ? 'does' : 'passes'} ${name}`,
        [...fields('reads', input), ...fields('writes', data)].join(', '),
      ];
  }
}

function fields(verb: string, values: Fields = {}): string[] {
  return Object.keys(values).length === 0 ? [] : [`${verb} ${brief(values)}`];
}

function describeEnding({ ending, steps, output, incidents }: FreeRun): string[] {
  switch (ending) {
    case 'incident':
      return incidents.map(
        ({ org, task, message }) =>
          `Incident at ${org}${task === undefined ? '' : `, in ${task}`}: ${message}`,
      );
    case 'step-limit':
      return [`The case is still running after ${steps} steps. Allow more with --steps.`];
    default:
      return [`The case is ${[ending, ...fields('with', output)].join(', ')}.`];
  }
}
