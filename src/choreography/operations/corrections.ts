/** A correction keeps the value's id, so it reaches all that read it with no token changing. */
import { Event, type Publication, type Value, type Work } from '#proto';
import { TuttiError } from '../../api/errors.js';
import { ValueError } from '../../schema/json.js';
import { suggest } from '../../schema/problem.js';
import { resolveIncident } from '../agents/incidents.js';
import { advanceAll } from '../agents/manager.js';
import { publicationsOf } from '../agents/results.js';
import { resume } from '../agents/task-agent.js';
import { encodeValue, validTime } from '../case/data.js';
import { digest, valueId } from '../case/ids.js';
import { SUPPLIED, without, withVersions, writerOf } from '../case/past.js';
import { UNTIMED } from '../case/tables.js';
import type { Plan } from '../plan.js';
import type { Step } from '../step.js';

/** Corrects the latest value that this organization wrote, or supplies one that its work lacks. */
export function correct(
  step: Step,
  name: string,
  given: unknown,
  validFrom: string | undefined,
): void {
  const { state, plan } = step;
  const field = fieldNamed(plan, name);
  const validAt = validTime(validFrom, step.now);
  const readers = state.work.all().filter((work) => uses(step, work).includes(field));
  const stuck = readers.filter((work) => isStuckWithout(step, work, field));
  const own = stuck.length === 0 ? latestWrite(step, field) : undefined;
  const lacking = own
    ? []
    : readers.filter((work) => stuck.includes(work) || hasNoWriter(step, work, field));
  const { writer, target } = own ?? {
    writer: digest(`${state.values.size} supplied`),
    target: undefined,
  };
  if (!target && lacking.length === 0) throw notOurs(step, field, name);

  let value;
  try {
    value = encodeValue(plan, target ?? { field, depth: 0, readers: [] }, given, {
      writer,
      validAt,
    });
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new TuttiError('invalid_input', `Wrong value: ${error.message}.`);
  }
  value.revision = (state.values.get(value.id)?.revision ?? 0) + 1;
  for (const work of lacking) {
    const others = without(work.past, [field]).versions;
    work.past = withVersions(work.past, [
      ...others,
      { field, clock: SUPPLIED, writer, previous: null },
    ]);
    state.work.put(work);
  }
  step.publish(value, target?.readers ?? []);
  takeCorrections(step, [value]);
}

/** Work that failed on the old value tries the new one. */
export function takeCorrections(step: Step, values: Value[], party?: string): void {
  for (const value of values) {
    const known = step.state.values.get(value.id);
    step.state.values.put({ ...value, original: known?.original ?? known?.json ?? null });
    step.record(Event.Kind.CORRECTED, { party, values: [value.id], validAt: value.validAt });
  }
  const ids = new Set(values.map(({ id }) => id));
  for (const work of step.state.work.all()) {
    const isAffected = uses(step, work).some((field) =>
      ids.has(valueId(field, writerOf(work.past, field) ?? '')),
    );
    if (!isAffected || !(step.state.incidents.get(work.id) ?? work.awaits)) continue;
    resolveIncident(step, work.id);
    resume(step, work);
  }
  advanceAll(step, step.state.regions.inGroup(UNTIMED));
}

function uses({ plan }: Step, work: Work): number[] {
  const { needs, consults } = plan.task(work.task);
  return [...needs, ...consults];
}

function isStuckWithout({ state }: Step, { id, past }: Work, field: number): boolean {
  return (
    !!state.incidents.get(id) && !state.values.get(valueId(field, writerOf(past, field) ?? ''))
  );
}

/** No task has written it, though an operator here may have supplied it. */
function hasNoWriter({ state }: Step, { past }: Work, field: number): boolean {
  const writer = writerOf(past, field);
  if (!writer) return true;
  const value = state.values.get(valueId(field, writer));
  return value?.sender === null && value.revision !== null;
}

/** A result that has yet to count comes first. It has no readers until then. */
function latestWrite(
  { state, plan }: Step,
  field: number,
): { writer: string; target: Publication } | undefined {
  for (const { id, task, past } of state.work.all()) {
    const target = plan.task(task).writes.find((each) => each.field === field);
    if (target && writerOf(past, field) === id && !state.endings.has(id))
      return { writer: id, target: { ...target, readers: [] } };
  }
  for (const [writer, { outcome, values }] of [...state.endings].reverse()) {
    if (!outcome || !values.includes(valueId(field, writer))) continue;
    const target = publicationBy(plan, outcome.task, field);
    if (target) return { writer, target };
  }
  return undefined;
}

/** Task 0 is the case's input. */
export function publicationBy(plan: Plan, task: number, field: number): Publication | undefined {
  const writer = plan.tasks.get(task);
  const publications = task === 0 ? plan.enactment?.input : writer && publicationsOf(writer);
  return publications?.find((each) => each.field === field);
}

function fieldNamed({ fields }: Plan, name: string): number {
  const known = [...fields.values()];
  const field = known.find((each) => each.name === name);
  if (field) return field.id;
  const advice = suggest(
    name,
    known.map((each) => each.name),
    'Only its writer can correct it.',
  );
  throw new TuttiError('not_found', `No field "${name}" is known here. ${advice}`);
}

function notOurs({ plan, org }: Step, field: number, name: string): TuttiError {
  const writers = plan
    .field(field)
    .writers.map((role) => plan.orgOf(role))
    .filter((other) => other !== org);
  const advice =
    writers.length === 0 ? '' : ` Ask its writer with "tutti ask CASE ${String(writers[0])}".`;
  return new TuttiError(
    'forbidden',
    `${org} has not written "${name}" in this case, so it cannot correct it.${advice}`,
  );
}
