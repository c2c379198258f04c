import { messageOf, TuttiError } from '../../api/errors.js';
import type { Actor, ChangeReport, Finding } from '../../api/operations.js';
import type { Client } from '../../client/client.js';
import { connect } from '../connect.js';
import { actorOf } from '../inputs.js';
import { type Context, section, show, table } from '../terminal.js';

const HEADINGS: Record<Finding['kind'], string> = {
  objection: 'Refused, because',
  'no-undo': 'Has no undo, and stays done',
  undo: 'Undone',
  withdraw: 'Withdrawn',
  keep: 'Kept',
};
const MIGRATIONS_AT_ONCE = 50;

interface RollbackOptions extends Actor {
  apply?: boolean;
  force?: boolean;
}

export async function rollback(
  context: Context,
  reference: string,
  to: string,
  options: RollbackOptions,
): Promise<void> {
  const { apply, force } = options;
  const report = await connect(context.dir).change(reference, {
    kind: 'rollback',
    to,
    apply,
    force,
    ...actorOf(options),
  });
  show(context, report, () => describe(reference, report, `rolled back to ${to}`));
  if (isRefused(report)) process.exitCode = 1;
}

interface MigrateOptions extends Actor {
  schema?: string;
  to?: string;
  apply?: boolean;
}

export async function migrate(
  context: Context,
  named: string[],
  options: MigrateOptions,
): Promise<void> {
  const { schema, to: version, apply } = options;
  if (named.length === 0 && schema === undefined)
    throw new TuttiError('bad_request', 'Name cases, or give --schema.');
  const client = connect(context.dir);
  const waiting = [
    ...named,
    ...(schema === undefined ? [] : await casesToMove(client, schema, version)),
  ];
  const items: (ChangeReport & { case: string })[] = [];
  const migrateOne = async (reference: string): Promise<ChangeReport & { case: string }> => {
    const report = await client
      .change(reference, { kind: 'migrate', version, apply, ...actorOf(options) })
      .catch((error: unknown): ChangeReport => ({
        applied: false,
        findings: [{ kind: 'objection', org: '', subject: messageOf(error) }],
      }));
    return { case: reference, ...report };
  };
  while (waiting.length > 0)
    items.push(...(await Promise.all(waiting.splice(0, MIGRATIONS_AT_ONCE).map(migrateOne))));

  show(context, { items }, () =>
    items.length === 0
      ? 'No case is on another version.'
      : items.map((item) => describe(item.case, item, 'migrated').join('\n')).join('\n\n'),
  );
  if (items.some(isRefused)) process.exitCode = 1;
}

async function casesToMove(
  client: Client,
  schema: string,
  version: string | undefined,
): Promise<string[]> {
  const versions = await client.schemas();
  const ids = [];
  let before: string | undefined;
  do {
    const page = await client.cases({ schema, status: 'running', before, limit: 1000 });
    for (const { id, schema: name } of page.items) {
      const target =
        version ??
        versions.find((each) => each.schema === name && each.state === 'active')?.version;
      if ((await client.status(id)).version !== target) ids.push(id);
    }
    before = page.next;
  } while (before !== undefined);
  return ids;
}

function describe(reference: string, report: ChangeReport, done: string): string[] {
  const { applied, findings } = report;
  const dryRun = `Nothing has changed. With --apply and --reason, ${reference} would be ${done}.`;
  return [
    applied
      ? `${reference} is ${done}.`
      : isRefused(report)
        ? `${reference} cannot be ${done}. Nothing has changed.`
        : dryRun,
    ...Object.entries(HEADINGS).flatMap(([kind, heading]) =>
      section(
        heading,
        table(
          findings
            .filter((finding) => finding.kind === kind)
            .map(({ org, subject }) => [org, subject]),
        ),
      ),
    ),
  ];
}

function isRefused({ findings }: ChangeReport): boolean {
  return findings.some(({ kind }) => kind === 'objection');
}
