import { setTimeout as sleep } from 'node:timers/promises';
import { TuttiError } from '../../api/errors.js';
import type { CaseFilter, CaseStatus, Fields } from '../../api/types.js';
import type { Client } from '../../client/client.js';
import { detailLines, historyLines } from '../case-lines.js';
import { connect } from '../connect.js';
import { jsonArgument } from '../inputs.js';
import { type Context, oneLine, remark, show, table } from '../terminal.js';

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
  const fields = jsonArgument(input, 'The input') as Fields;
  const client = connect(context.dir);
  const started = await client.start({ schema, input: fields, key });
  const { id, status, output, code } = wait ? await untilEnded(client, started) : started;
  show(context, { id, status, output, code }, () => [
    `Case ${id} ${code === undefined ? `is ${status}` : `has failed with ${code}`}.`,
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

export async function status(
  context: Context,
  reference: string,
  options: { at?: string },
): Promise<void> {
  const detail = await connect(context.dir).status(reference, options);
  show(context, detail, () => detailLines(detail));
}

export async function history(
  context: Context,
  reference: string,
  options: { at?: string },
): Promise<void> {
  const items = await connect(context.dir).history(reference, options);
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
