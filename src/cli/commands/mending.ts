import type { Command } from 'commander';
import type { Intervention, Reason } from '../../api/operations.js';
import { detailLines } from '../case-lines.js';
import { connect } from '../connect.js';
import { actorOf, jsonArgument } from '../inputs.js';
import { type Context, list, oneLine, remark, show, table } from '../terminal.js';

export async function intervene(context: Context, ...parameters: unknown[]): Promise<void> {
  const command = parameters.at(-1) as Command;
  const named = command.registeredArguments.map((argument, index) => [
    argument.name(),
    parameters[index],
  ]);
  const given = { ...Object.fromEntries(named), ...command.opts() } as Record<
    string,
    string | undefined
  >;
  const { case: reference = '', output, value, ...rest } = given;
  const action = {
    ...rest,
    ...actorOf(rest),
    kind: command.name(),
    output: output === undefined ? undefined : jsonArgument(output, 'The output'),
    value:
      value === undefined ? undefined : jsonArgument(value, 'The value (text needs its quotes)'),
  } as Intervention;

  const detail = await connect(context.dir).intervene(reference, action);
  show(context, detail, () => detailLines(detail));
  if (action.kind !== 'cancel' || detail.status === 'cancelled') return;
  if (detail.status === 'running') {
    remark('The case is cancelled once all partners have stopped, and their work is undone.');
  } else {
    remark(`The case had already ${detail.status}.`);
    process.exitCode = 1;
  }
}

export async function why(context: Context, reference: string): Promise<void> {
  const answer = await connect(context.dir).why(reference);
  const { id, status, reasons } = answer;
  show(context, answer, () => [
    `Case ${id} ${reasons.length > 0 ? 'waits for:' : `is over: ${status}.`}`,
    ...reasons.flatMap(describe),
  ]);
}

function describe({ org, task, kind, detail, since, until, assignee, freedBy }: Reason): string[] {
  const times = [
    since && `since ${since}`,
    until && `until ${until}`,
    assignee && `with ${assignee}`,
  ].filter(Boolean);
  return [
    `  ${org}${task === undefined ? '' : `, ${task}`}: ${kind}${detail === undefined ? '' : ` (${detail})`}`,
    ...(times.length > 0 ? [`    ${times.join(', ')}`] : []),
    `    freed by: ${freedBy}`,
  ].map(oneLine);
}

export async function duties(context: Context, assignee: string | undefined): Promise<void> {
  const items = await connect(context.dir).duties({ assignee });
  show(context, { items }, () =>
    table([
      ['WITH', 'CASE', 'TASK', 'SINCE', 'PASSES ON', 'INCIDENT'],
      ...items.map((duty) => [
        duty.assignee,
        duty.case,
        duty.task ?? '-',
        duty.since,
        duty.until ?? '-',
        duty.incident ?? '-',
      ]),
    ]),
  );
}

export async function away(
  context: Context,
  agent: string,
  { back }: { back?: boolean },
): Promise<void> {
  const answer = await connect(context.dir).setPresence(agent, !back);
  show(context, answer, () => `Away: ${list(answer.away)}`);
}
