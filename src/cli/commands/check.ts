import { readText } from '../../node/text-file.js';
import { type CheckReport, checkSchema } from '../../partition/overview.js';
import { describeProblem } from '../../schema/problem.js';
import { type Context, list, section, show, table } from '../terminal.js';

export function check(context: Context, file: string): void {
  const report = checkSchema(readText(file));
  const problems = report.problems.map((problem) => ({ file, ...problem }));
  show(context, { ...report, problems }, () => describe(file, report));
  if (report.verdict === 'invalid' || report.verdict === 'unsound') process.exitCode = 1;
}

function describe(file: string, report: CheckReport): string[] {
  const { verdict, problems, name = file, version, roles = [], fields = [], regions = [] } = report;
  const findings = problems.map((problem) => `${describeProblem(file, problem)}\n`);
  const headline = `${name}${version === undefined ? '' : ` (version ${version})`} is ${verdict}.`;
  if (verdict === 'invalid' || verdict === 'unsound') return [...findings, headline];
  return [
    ...findings,
    headline,
    ...section('Who does what', table(roles.map(({ role, tasks }) => [role, list(tasks)]))),
    ...section(
      'Who may learn which field',
      table(fields.map(({ field, knownTo }) => [field, list(knownTo)])),
    ),
    ...section(
      'Who must have whom as a partner',
      table(roles.map(({ role, partners }) => [role, list(partners)])),
    ),
    ...section(
      'Regions',
      regions.flatMap(({ net, manager, tasks, reasons }) => [
        `${manager} manages ${list(tasks)}${net === undefined ? '' : ` in ${net}`}`,
        `  because of: ${reasons.join('; ')}`,
      ]),
    ),
  ];
}
