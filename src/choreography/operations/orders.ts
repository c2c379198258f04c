/** A rollback or migration, as each organization takes part in it. */
import { Order, type Report, type Rollback } from '#proto';
import type { Step } from '../step.js';
import { recordAction } from './authority.js';
import { migrationFindings } from './fit.js';
import { migrate, republish, surveyWrites } from './migration.js';
import { giveWay, setPause } from './pausing.js';
import { rollBack, rollbackFindings, surveyCauses, unveil } from './rollback.js';

export function receiveOrder(step: Step, order: Order, from: string): void {
  const { wave, petition, rollback, migration } = order;
  const report: Report = {
    wave,
    traffic: step.state.traffic,
    causes: [],
    writes: [],
    findings: [],
    credit: null,
  };
  switch (order.step) {
    case Order.Step.PAUSE:
      if (!step.state.standing.pauses.includes('procedure')) setPause(step, 'procedure', true);
      break;
    case Order.Step.SURVEY:
      if (rollback) report.causes = surveyCauses(step, rollback);
      if (migration) report.writes = surveyWrites(step, migration);
      break;
    case Order.Step.PREPARE:
      if (rollback) report.findings = rollbackFindings(step, rollback);
      if (migration) report.findings = migrationFindings(step, migration);
      break;
    case Order.Step.APPLY:
      recordAction(step, rollback ? describeRollback(step, rollback) : 'migrate', petition, {
        party: from === step.org ? null : from,
      });
      // Undo tasks may need the resources, and a new version other data.
      for (const work of step.state.work.all()) giveWay(step, work);
      if (rollback) report.credit = rollBack(step, rollback, wave);
      if (migration) migrate(step, migration);
      break;
    case Order.Step.RESUME:
      if (migration) republish(step);
      setPause(step, 'procedure', false);
      return;
  }
  step.sendToOrg(from, 'report', report);
}

function describeRollback(step: Step, rollback: Rollback): string {
  const [own] = step.state.procedures.all();
  const name = own?.order.rollback?.task ?? unveil(step, rollback);
  return name === undefined ? 'rollback' : `rollback to ${name}`;
}
