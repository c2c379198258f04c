/** Adds what can go wrong, and what is then done about it, to a generated schema. */
import type { NetSource, SchemaSource, TaskSource } from '../../../src/schema/normalize.js';
import type { Random } from '../../../src/simulation/random.js';
import { branchesOf } from '../game/net.js';
import { Draft, isPlainWork, type Spot, union } from '../generator/draft.js';
import { NOTES } from '../generator/fields.js';
import { mutate } from '../generator/mutations.js';
import { compileWithRepairs, type Specimen } from '../generator/specimen.js';

export const ERROR_CODES = ['NO', 'RESOURCE_LATE', 'RESOURCE_DENIED'];
const MOST_TRIES = 8;

type Change = (task: TaskSource, spot: Spot, name: string, source: SchemaSource) => void;

export function decorate(specimen: Specimen, random: Random): Specimen {
  const draft = new Draft(random, specimen.source.roles);
  // The checker would refuse most large changes, so these are made a few at a time.
  const batches = [[addUndos], ...Array.from({ length: 4 }, () => draft.some(DECORATIONS, 0.25))];
  return batches.reduce((last, changes) => changed(last, draft, changes) ?? last, specimen);
}

/** Another version to migrate to, if one is found. What it keeps of a task is as undoable or final as before. */
export function revise(specimen: Specimen, random: Random): Specimen | undefined {
  const draft = new Draft(random, specimen.source.roles);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const revised = changed(specimen, draft, [random.pick(REVISIONS), random.pick(REVISIONS)]);
    if (revised && revised.compiled.version !== specimen.compiled.version) return revised;
  }
  return undefined;
}

export function netsOf(source: SchemaSource): NetSource[] {
  return [source, ...Object.values(source.nets ?? {})];
}

export function tasksOf(source: SchemaSource): Record<string, TaskSource> {
  return Object.assign({}, ...netsOf(source).map(({ tasks }) => tasks));
}

/** Nothing, if the checker finds fault with the result, other than a deadlock that was there. */
function changed(specimen: Specimen, draft: Draft, changes: Change[]): Specimen | undefined {
  const edited = structuredClone(specimen.source);
  for (const change of changes) {
    const net = draft.random.pick([edited, ...netsOf(edited)]);
    const [name, task] = draft.random.pick(onFlows(net));
    change(task, { draft, net } as Spot, name, edited);
  }
  const source = JSON.parse(JSON.stringify(edited));
  const { compiled, problems } = compileWithRepairs(source);
  const isWanted = problems.every(({ code }) => code === 'deadlock' && specimen.canDeadlock);
  return compiled && isWanted ? { ...specimen, source, compiled } : undefined;
}

const addUndos: Change = (_task, { draft }, _name, source) => {
  for (const net of netsOf(source)) {
    for (const [name, task] of draft.some(onFlows(net), 0.7)) {
      if (!isPlainWork({ ...task, each: undefined })) continue;
      const role = draft.random.pick([task.role, draft.random.pick(draft.roles)]);
      const reads = task.each ? [] : draft.some(union(task.reads, task.writes), 0.5);
      net.tasks[(task.undo = `undo-${name}`)] = { role, reads };
    }
  }
};

const catchFromSubnet: Change = (_task, spot, name, source) => {
  const callers = onFlows(spot.net).filter(([, { net, each }]) => net ?? each);
  for (const [, task] of callers)
    spot.draft.random.pick([addErrorFlow, addDeadline])(task, spot, name, source);
};

const addErrorFlow: Change = (task, spot, name, source) => {
  if (task.work === false || task.after) return;
  const code = spot.draft.random.pick(['NO', ...ERROR_CODES]);
  task.errors = { ...task.errors, [code]: detour(task, spot, name, source) };
};

const addDeadline: Change = (task, spot, name, source) => {
  const { random } = spot.draft;
  const after = `PT${random.between(1, 4)}S`;
  task.deadline = random.chance(0.6)
    ? { after, next: detour(task, spot, name, source) }
    : {
        after,
        keep: true,
        every: random.pick([undefined, 'PT3S']),
        next: addWork(spot, source, {}),
      };
};

const DECORATIONS: Change[] = [
  addErrorFlow,
  addErrorFlow,
  addDeadline,
  catchFromSubnet,
  function makeFinal(task) {
    if (isPlainWork(task) && !task.undo) task.final = true;
  },
  function addUndoes(task, { draft, net }, name) {
    const undoable = onFlows(net).filter(([other, { undo }]) => undo && other !== name);
    if (task.role) task.undoes = draft.some(undoable, 0.7).map(([other]) => other);
    if (task.undoes?.length === 0) delete task.undoes;
  },
  function addCancelRule(_task, { draft }, _name, source) {
    const until = draft.random.chance(0.5) ? draft.random.pick(onFlows(source))[0] : undefined;
    source.cancel = { by: union(['a'], draft.some(draft.roles, 0.5)), until };
  },
  function addCaseDeadline(_task, { draft: { random } }, _name, source) {
    if (random.chance(0.5)) return;
    const fails = random.pick([undefined, 'TOO_LATE']);
    source.deadline = { after: `PT${random.between(2, 20)}S`, fails };
  },
];

const REVISIONS: Change[] = [
  addErrorFlow,
  addDeadline,
  (_task, spot) => mutate(spot),
  (_task, spot) => mutate(spot),
  function insertTask(task, spot, _name, source) {
    if (task.split || task.fails || typeof task.cancels === 'string') return;
    const reads = spot.net === source ? spot.draft.some(NOTES, 0.5) : [];
    task.next = addWork(spot, source, { reads, next: task.next });
  },
  function dropNextTask(task, { net }) {
    const name = String(task.next);
    if (!(name in net.tasks)) return;
    const { next, undo } = net.tasks[name];
    task.next = next;
    const kept = Object.entries(net.tasks).filter(([other]) => other !== name && other !== undo);
    net.tasks = Object.fromEntries(kept);
  },
  function handOverUndo({ undo }, { draft, net }) {
    if (undo) net.tasks[undo].role = draft.random.pick(draft.roles);
  },
  function handOver(task, { draft }) {
    if (task.role) task.role = draft.random.pick(draft.roles);
  },
  function dropDetours(task) {
    task.deadline = task.errors = undefined;
  },
];

/** Where the flow goes instead: on as usual, through other work, back, or to the case's failure. */
function detour(
  task: TaskSource,
  spot: Spot,
  name: string,
  source: SchemaSource,
): string | string[] {
  const { random } = spot.draft;
  const onward = branchesOf(task).map(({ to }) => to);
  const next = task.split ? onward.slice(-1) : onward;
  if (random.chance(0.2)) return addWork(spot, source, { fails: 'GIVEN_UP' });
  if (random.chance(0.15)) return addWork(spot, source, { next: name });
  if (next.length > 0 && random.chance(0.4)) return next;
  return addWork(spot, source, next.length > 0 ? { next } : {});
}

function addWork({ draft, net }: Spot, source: SchemaSource, keys: TaskSource): string {
  const taken = Object.keys(tasksOf(source));
  let name = `extra${taken.length}`;
  while (taken.includes(name)) name += 'b';
  net.tasks[name] = { role: draft.random.pick(draft.roles), ...keys };
  return name;
}

function onFlows({ tasks }: NetSource): [string, TaskSource][] {
  return Object.entries(tasks).filter(([name]) => !name.startsWith('undo-'));
}
