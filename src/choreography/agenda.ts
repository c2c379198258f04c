/** The agenda lists what must be found without loading its case: offers, due times, duties and queues. */
import { type Duty, Work } from '#proto';
import { wakeCase } from './agents/enacter.js';
import { wakeRegion } from './agents/manager.js';
import { wakeWork } from './agents/task-agent.js';
import type { AgendaChange } from './case/changes.js';
import { sizeOfFields } from './case/data.js';
import { qualify } from './case/ids.js';
import type { RowOf, Timed } from './case/tables.js';
import { wakeDuty } from './operations/duties.js';
import { wakeProcedure } from './operations/procedures.js';
import type { Step } from './step.js';
import type { AgendaRow, Commit } from './turn.js';
import { settleEffect } from './undo/effects.js';

const WAKERS = {
  work: wakeWork,
  regions: wakeRegion,
  runs: wakeCase,
  effects: settleEffect,
  duties: wakeDuty,
  procedures: wakeProcedure,
} satisfies { [Name in Timed]: (step: Step, row: RowOf<Name>) => void };

export function updateAgenda(step: Step, changes: AgendaChange[], commit: Commit): void {
  for (const { table, id, row } of changes) {
    // Work stands under its item's id. Any other row names its table.
    const name = qualify(step.state.id, table === 'work' ? id : `${table}.${id}`);
    if (row) commit.agenda.push(rowOf(step, table as Timed, row as RowOf<Timed>, name));
    else commit.offAgenda.push(name);
  }
}

/** The agenda was read before this turn, so what it names may have moved on. */
export function wake(step: Step, reference: string): void {
  const [first = '', ...rest] = reference.split('.');
  const [table, id] = isTimed(first) ? [first, rest.join('.')] : (['work', reference] as const);
  const record = step.state[table].get(id);
  const isDue = table === 'duties' || (record?.dueAt ?? Infinity) <= step.now;
  if (record && isDue) WAKERS[table](step, record as never);
}

function rowOf(step: Step, table: Timed, record: RowOf<Timed>, id: string): AgendaRow {
  const { plan } = step;
  const row: AgendaRow = {
    id,
    schema: plan.schema,
    task: null,
    bytes: 0,
    dueAt: record.dueAt,
    assignee: null,
    needs: null,
    queuedAt: null,
  };
  if (table === 'duties') row.assignee = (record as Duty).assignee;
  if (table !== 'work') return row;
  const { task, state, past, resources, since } = record as Work;
  if (state === Work.State.OFFERED) {
    const { name, reads } = plan.task(task);
    row.task = name;
    row.bytes = sizeOfFields(step, past, reads);
  }
  if (resources.length > 0) row.needs = resources;
  if (state === Work.State.QUEUED) row.queuedAt = since;
  return row;
}

function isTimed(table: string): table is Timed {
  return Object.hasOwn(WAKERS, table);
}
