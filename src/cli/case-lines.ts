import type { CaseDetail, HistoryEvent } from '../api/types.js';
import { brief, list, section, table } from './terminal.js';

export function detailLines(detail: CaseDetail): string[] {
  const { id, status, code, schema, version, initiator, key, startedAt, endedAt, suspended } =
    detail;
  const { work, joins, incidents, output, data = {} } = detail;
  const facts = [
    ['  Schema', `${schema} version ${version}`],
    ['  Key', key],
    ['  Started', `${startedAt} by ${initiator}`],
    ['  Ended', endedAt],
  ];
  const isElsewhere = status === 'running' && work.length + joins.length + incidents.length === 0;
  const withWhom = (assignee?: string): string =>
    assignee === undefined ? '' : `with ${assignee}`;
  return [
    `Case ${id} ${status === 'failed' ? `has failed with ${String(code)}` : `is ${suspended ? 'suspended' : status}`}.`,
    ...table(facts.filter((row): row is string[] => row[1] !== undefined)),
    ...section(
      'Incidents',
      table(
        incidents.map(({ org, task, message, assignee }) => [
          task ?? org,
          message,
          withWhom(assignee),
        ]),
      ),
    ),
    ...section(
      'Work here',
      table(
        work.map((each) => [
          each.task,
          each.state + (each.dueAt ? ` until ${each.dueAt}` : ''),
          each.id,
          withWhom(each.assignee),
        ]),
      ),
    ),
    ...section(
      'Waiting joins',
      table(joins.map(({ task, arrived }) => [task, `has ${list(arrived)}`])),
    ),
    ...section(
      'Data',
      table(Object.entries(data).map(([field, value]) => [field, JSON.stringify(value)])),
    ),
    ...section('Output', output ? JSON.stringify(output, null, 2).split('\n') : []),
    ...(isElsewhere ? ['', 'Nothing is to be done here. "tutti why" asks the partners.'] : []),
  ];
}

export function historyLines(events: HistoryEvent[]): string[] {
  return table(
    events.map((event) => [event.at, event.event, event.task ?? '', particulars(event)]),
  );
}

function particulars({
  at,
  validFrom,
  event,
  party,
  detail,
  data,
  by,
  reason,
}: HistoryEvent): string {
  if (event === 'handed-off') return `to ${String(detail)} at ${String(party)}`;
  // A moment's difference is only the time that a frame took.
  const isBackdated = Date.parse(at) - Date.parse(validFrom) > 1000;
  const source = [
    by && `by ${by}`,
    party && `from ${party}`,
    isBackdated && `valid from ${validFrom}`,
  ];
  return [detail, source.filter(Boolean).join(', '), reason, data && brief(data)]
    .filter(Boolean)
    .join(': ');
}
