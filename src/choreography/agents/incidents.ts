import { type Alert, Event, type Incident } from '#proto';
import { callerOf, type Scope } from '../case/scope.js';
import { assign } from '../operations/duties.js';
import type { Step } from '../step.js';

export interface Trouble {
  id: string;
  scope: Scope;
  message: string;
  role: string;
  task?: string;
  dismissible?: true;
}

/** Marks something that only a person can mend, and tells the managers above that there is one. */
export function raiseIncident(step: Step, trouble: Trouble): void {
  const { id, scope, role, message, task, dismissible = null } = trouble;
  const known = step.state.incidents.get(id);
  if (known?.message === message) return;
  const incident = { id, scope, role, since: step.now, message, task: task ?? null, dismissible };
  step.state.incidents.put(incident);
  step.record(Event.Kind.INCIDENT, { task, detail: message });
  const summary = `Incident${task === undefined ? '' : ` at "${task}"`}: ${message}`;
  step.notices.push({ kind: 'warning', caseId: step.state.id, message: summary });
  if (known) return;
  assign(step, id, task);
  alert(step, incident, true);
}

export function resolveIncident(step: Step, id: string): void {
  const incident = step.state.incidents.get(id);
  if (!incident) return;
  step.state.incidents.delete(id);
  step.state.duties.delete(id);
  step.record(Event.Kind.RESOLVED, { task: incident.task });
  alert(step, incident, false);
}

/** A manager notes an incident beneath it, and passes the news to its own parent. */
export function receiveAlert(step: Step, { scope, id, role, open }: Alert): void {
  if (!step.isMine(role)) {
    const key = `${role}:${id}`;
    const incident = {
      id: key,
      scope,
      role,
      since: step.now,
      message: null,
      task: null,
      dismissible: null,
    };
    if (open) {
      step.state.incidents.put(incident);
      assign(step, key);
    } else {
      step.state.incidents.delete(key);
      step.state.duties.delete(key);
    }
    const party = step.plan.orgOf(role);
    step.record(open ? Event.Kind.INCIDENT : Event.Kind.RESOLVED, { party });
  }
  const caller = callerOf(scope);
  if (caller) alert(step, { scope: caller.scope, id, role }, open);
}

function alert(step: Step, about: Pick<Incident, 'scope' | 'id' | 'role'>, open: boolean): void {
  const { scope, id, role } = about;
  step.send(step.plan.managerOf(scope), 'alert', { scope, id, role, open });
}
