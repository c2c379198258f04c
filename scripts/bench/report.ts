import { availableParallelism, cpus } from 'node:os';
import { section, table } from '../../src/cli/terminal.js';
import { tutti } from './engines/tutti.js';
import type { Measurement, Method } from './measure.js';

const FIGURES = {
  casesPerSec: 'cases/s',
  p50ms: 'p50 ms',
  p99ms: 'p99 ms',
  rssMb: 'RSS MB',
  cpuMsPerCase: 'CPU ms/case',
} as const;
type Figure = keyof typeof FIGURES;
type Figures = Partial<Record<Figure, number>>;

const BUSY_PCT = 10;

/** Tutti's figures, each divided by that of a rival's fastest mode. */
interface Ratio extends Figures {
  workload: string;
  mode: string;
  against: string;
}

export interface Report {
  machine: { cpu?: string; cores: number; platform: string; node: string };
  method: Method;
  results: Measurement[];
  ratios: Ratio[];
}

export function reportOn(results: Measurement[], method: Method): Report {
  const { platform, version: node } = process;
  const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), platform, node };
  const ratios = results
    .filter(({ engine }) => engine === tutti.name)
    .flatMap((ours) => fastestRivals(results, ours).map((theirs) => ratioOf(ours, theirs)));
  return { machine, method, results, ratios };
}

/** Of each rival, the mode that finished most cases a second of the same workload. */
function fastestRivals(results: Measurement[], ours: Measurement): Measurement[] {
  const fastest = new Map<string, Measurement>();
  for (const result of results) {
    const { engine, workload, casesPerSec } = result;
    if (engine === ours.engine || workload !== ours.workload) continue;
    if (casesPerSec > (fastest.get(engine)?.casesPerSec ?? 0)) fastest.set(engine, result);
  }
  return [...fastest.values()];
}

function ratioOf(ours: Measurement, theirs: Measurement): Ratio {
  const ratio: Ratio = { workload: ours.workload, mode: ours.mode, against: labelOf(theirs) };
  for (const figure of Object.keys(FIGURES) as Figure[]) {
    const [dividend, divisor] = [ours[figure], theirs[figure]];
    if (dividend !== undefined && divisor) ratio[figure] = dividend / divisor;
  }
  return ratio;
}

export function toJson(report: Report): string {
  const round = (_: string, value: unknown): unknown =>
    typeof value === 'number' ? Number(value.toFixed(2)) : value;
  return JSON.stringify(report, round, 2);
}

export function toLines({ machine, results, ratios }: Report): string[] {
  const figures = (Object.keys(FIGURES) as Figure[]).filter(
    (figure) => results[0]?.[figure] !== undefined,
  );
  const cells = (row: Figures, unit = ''): string[] =>
    figures.map((figure) => threeDigits(row[figure]) + unit);
  const heading = ['', '', ...figures.map((figure) => FIGURES[figure])];
  const resultRows = results.map((result) => [result.workload, labelOf(result), ...cells(result)]);
  const ratioRows = ratios.map((ratio) => [
    ratio.workload,
    `${ratio.mode} ÷ ${ratio.against}`,
    ...cells(ratio, '×'),
  ]);
  const verified = results.reduce((total, result) => total + result.verified, 0);
  const disturbed = results.filter(({ phases }) =>
    phases.some(({ otherCpuPct = 0 }) => otherCpuPct > BUSY_PCT),
  );
  return [
    '',
    ...table([heading, ...resultRows]),
    ...section(
      "Tutti's figure divided by that of each rival's fastest mode",
      ratios.length > 0 ? table([heading, ...ratioRows]) : [],
    ),
    ...section(
      `Other programs used over ${BUSY_PCT}% of the machine, so distrust:`,
      disturbed.map((result) => `${result.workload} on ${labelOf(result)}`),
    ),
    '',
    `All ${verified} results were right. ${machine.cores} cores, Node ${machine.node}.`,
  ];
}

function labelOf({ engine, mode }: Measurement): string {
  return `${engine} ${mode}`;
}

function threeDigits(figure = NaN): string {
  return figure >= 100 ? figure.toFixed(0) : figure.toPrecision(3);
}
