import { setTimeout as sleep } from 'node:timers/promises';
import { TuttiError } from '../../api/errors.js';
import type { CaseDetail, CaseFilter, CaseStatus } from '../../api/types.js';
import type { Client } from '../../client/client.js';
import { parseJson, readText } from '../../node/text-file.js';
import { connect } from '../connect.js';
import { historyLines } from '../history-lines.js';
import { type Context, list, oneLine, remark, section, show, table } from '../terminal.js';

const POLL_MS = 2000;

interface StartOptions {
  input?: string;
  key?: string;
  wait?: boolean;
}

export async function start(
  context: Context,
  schema: string,
  options: StartOptions,
): Promise<void> {
  const { input = '{}', key, wait } = options;
  const text = input.startsWith('@') ? readText(input.slice(1)) : input;
  const fields = parseJson(text, 'The input') as Record<string, unknown>;
  const client = connect(context.dir);
  const started = await client.start({ schema, input: fields, key });
  const { id, status, output } = wait ? await untilEnded(client, started) : started;
  show(context, { id, status, output }, () => [
    `Case ${id} is ${status}.`,
    ...(output ? [JSON.stringify(output, null, 2)] : []),
  ]);
  if (wait && status !== 'completed') process.exitCode = 1;
}

/** The case is on disk, so the wait outlasts a restart of the daemon. */
async function untilEnded(client: Client, started: CaseStatus): Promise<CaseStatus> {
  const said = new Set<string>();
  const sayOnce = (message: string): void => {
    if (said.size < said.add(message).size) remark(`Case ${started.id} waits: ${oneLine(message)}`);
  };
  let latest = started;
  while (latest.status === 'running') {
    try {
      const detail = (latest = await client.status(started.id, { waitMs: POLL_MS }));
      for (const { message } of detail.incidents) sayOnce(message);
    } catch (error) {
      if (!(error instanceof TuttiError && error.retryable)) throw error;
      sayOnce(error.message);
      await sleep(POLL_MS);
    }
  }
  return latest;
}

export async function status(context: Context, reference: string): Promise<void> {
  showDetail(context, await connect(context.dir).status(reference));
}

export async function cancel(context: Context, reference: string): Promise<void> {
  const detail = await connect(context.dir).cancel(reference);
  showDetail(context, detail);
  if (detail.status === 'running')
    remark('The case is cancelled once all partners have confirmed.');
  if (detail.status !== 'completed') return;
  remark('The case had already completed.');
  process.exitCode = 1;
}

export async function retry(context: Context, reference: string): Promise<void> {
  showDetail(context, await connect(context.dir).retry(reference));
}

export async function history(context: Context, reference: string): Promise<void> {
  const items = await connect(context.dir).history(reference);
  show(context, { items }, () => historyLines(items));
}

export async function listCases(context: Context, filter: CaseFilter): Promise<void> {
  const page = await connect(context.dir).cases(filter);
  show(context, page, () => [
    ...table([
      ['CASE', 'SCHEMA', 'STATUS', 'STARTED', 'KEY'],
      ...page.items.map(({ id, schema, status: state, openIncidents, startedAt, key }) => [
        id,
        schema,
        openIncidents > 0 ? `${state}, incident` : state,
        startedAt,
        key ?? '-',
      ]),
    ]),
    ...(page.next === undefined ? [] : [`For more, add --before ${page.next}`]),
  ]);
}

function showDetail(context: Context, detail: CaseDetail): void {
  const {
    id,
    schema,
    version,
    initiator,
    key,
    startedAt,
    endedAt,
    output,
    work,
    joins,
    incidents,
  } = detail;
  const facts = [
    ['  Schema', `${schema} version ${version}`],
    ['  Key', key],
    ['  Started', `${startedAt} by ${initiator}`],
    ['  Ended', endedAt],
  ];
  const isElsewhere =
    detail.status === 'running' && work.length + joins.length + incidents.length === 0;
  show(context, detail, () => [
    `Case ${id} is ${detail.status}.`,
    ...table(facts.filter((row): row is string[] => row[1] !== undefined)),
    ...section(
      'Incidents',
      table(incidents.map(({ org, task, message }) => [task ?? org, message])),
    ),
    ...section(
      'Work here',
      table(
        work.map((each) => [
          each.task,
          each.state + (each.dueAt ? ` until ${each.dueAt}` : ''),
          each.id,
        ]),
      ),
    ),
    ...section(
      'Waiting joins',
      table(joins.map(({ task, arrived }) => [task, `has ${list(arrived)}`])),
    ),
    ...section('Output', output ? JSON.stringify(output, null, 2).split('\n') : []),
    ...(isElsewhere ? ['', 'Nothing is to be done here: the case is with partners.'] : []),
  ]);
}
