import type { SchemaView } from '../../api/types.js';
import { untilActive } from '../../client/waiting.js';
import { readText } from '../../node/text-file.js';
import { connect } from '../connect.js';
import { type Context, list, oneLine, remark, show, table } from '../terminal.js';

interface PublishOptions {
  bind?: Record<string, string>;
  wait?: boolean;
}

export async function publish(
  context: Context,
  file: string,
  { bind, wait }: PublishOptions,
): Promise<void> {
  const client = connect(context.dir);
  let view = await client.publish({ source: readText(file), file, bind });
  if (wait) {
    const report = ({ awaiting }: SchemaView): void => {
      if (awaiting.length > 0) remark(`Waiting for ${awaited(awaiting)}.`);
    };
    report(view);
    view = await untilActive(client, view, report);
  }
  const { schema, version, state, awaiting } = view;
  show(context, view, () =>
    awaiting.length === 0
      ? `${schema} version ${version} is ${state}.`
      : `${schema} version ${version} is sent, and will be used once accepted by ${awaited(awaiting)}.`,
  );
}

export async function accept(context: Context, name: string): Promise<void> {
  const view = await connect(context.dir).accept(name);
  show(context, view, () => [
    `Accepted ${view.schema} version ${view.version}.`,
    ...table([
      ['  Roles', list(view.roles)],
      ['  Tasks', list(view.tasks)],
      ['  Handlers and bindings that it triggers', list(view.handlers)],
      ['  Tasks with no binding yet', list(view.unbound)],
      ['  Fields', list(view.fields)],
      ['  Partners', list(view.partners)],
    ]),
  ]);
}

export async function listSchemas(context: Context): Promise<void> {
  const items = await connect(context.dir).schemas();
  show(context, { items }, () =>
    table([
      ['SCHEMA', 'VERSION', 'STATE', 'ROLES', 'TASKS', 'HANDLERS', 'AWAITING'],
      ...items.map(({ schema, version, state, roles, tasks, handlers, awaiting }) => [
        ...[schema, version, state],
        ...[roles, tasks, handlers].map(list),
        awaited(awaiting),
      ]),
    ]),
  );
}

function awaited(awaiting: SchemaView['awaiting']): string {
  return list(
    awaiting.map(({ org, objection }) => (objection ? `${org} (${oneLine(objection)})` : org)),
  );
}
