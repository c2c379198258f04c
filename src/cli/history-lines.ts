import type { HistoryEvent } from '../api/types.js';
import { table } from './terminal.js';

const LONGEST_DATA = 100;

export function historyLines(events: HistoryEvent[]): string[] {
  return table(
    events.map((event) => [event.at, event.event, event.task ?? '', particulars(event)]),
  );
}

function particulars({ event, party, detail, data }: HistoryEvent): string {
  if (event === 'handed-off') return `to ${String(detail)} at ${String(party)}`;
  const json = data ? JSON.stringify(data) : '';
  const shortened = json.length > LONGEST_DATA ? `${json.slice(0, LONGEST_DATA)}…` : json;
  return [party && `from ${party}`, detail, shortened].filter(Boolean).join(': ');
}
