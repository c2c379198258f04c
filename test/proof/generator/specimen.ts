/** Random schemas that the checker accepts, and where their roles are. */
import { Document, isCollection, isScalar, visit } from 'yaml';
import { type Compiled, compileSource } from '../../../src/partition/compile.js';
import type { SchemaSource, TaskSource } from '../../../src/schema/normalize.js';
import type { Problem } from '../../../src/schema/problem.js';
import type { Random } from '../../../src/simulation/random.js';
import { block } from './blocks.js';
import { Draft, emptyNet, type Spot } from './draft.js';
import { INPUT, NOTES } from './fields.js';
import { mutate } from './mutations.js';

export interface Specimen {
  source: SchemaSource;
  compiled: Compiled;
  /** From role to organization. The first is the initiator. */
  bind: Record<string, string>;
  canDeadlock?: boolean;
}

const ROLES = ['a', 'b', 'c', 'd', 'e'];
const SHARE_THAT_CAN_DEADLOCK = 0.06;
const MOST_REPAIRS = 4;

export function generate(random: Random): Specimen {
  const orgs = ['A', 'B', 'C', 'D', 'E'].slice(0, random.between(2, 5));
  const roles = ROLES.slice(0, Math.min(ROLES.length, orgs.length + random.between(0, 1)));
  const bind = Object.fromEntries(roles.map((role, i) => [role, orgs[i] ?? random.pick(orgs)]));
  const canDeadlock = random.chance(SHARE_THAT_CAN_DEADLOCK);
  const mutations = random.between(canDeadlock ? 1 : 0, 4);

  for (;;) {
    const source = draftSchema(new Draft(random, roles), mutations);
    const { compiled, problems } = compileWithRepairs(source);
    const isWanted =
      canDeadlock === problems.length > 0 && problems.every(({ code }) => code === 'deadlock');
    if (compiled && isWanted) return { source, compiled, bind, canDeadlock };
  }
}

function draftSchema(draft: Draft, mutations: number): SchemaSource {
  const { random, roles, nets } = draft;
  const root: Spot = {
    draft,
    net: emptyNet(),
    readable: NOTES,
    writable: [...NOTES, 'rounds'],
    isCrowded: false,
    isRepeated: false,

    size: random.between(4, 11),
  };
  root.net.start = block(root);
  for (let count = 0; count < mutations; count++) {
    mutate({ ...root, net: random.pick([root.net, root.net, ...Object.values(nets)]) });
  }
  const data = Object.fromEntries([...INPUT, ...draft.extraFields].map((field) => [field, {}]));
  // A field that is no input is null until it is written.
  const input = INPUT.slice(random.between(0, 1));
  const output = draft.some(NOTES, 0.7);
  // The round trip drops the keys that are undefined, and unshares the lists.
  return JSON.parse(
    JSON.stringify({ name: 'specimen', roles, data, input, output, ...root.net, nets }),
  );
}

/** Giving up on each schema that misuses a field would leave mostly the dull ones. */
export function compileWithRepairs(source: SchemaSource) {
  for (let repairs = 0; ; repairs++) {
    const compilation = compileSource(source);
    const { problems } = compilation;
    const isMendable = problems.every(({ code }) => code in REPAIRS || code === 'deadlock');
    const mendable = problems.filter(({ code }) => code in REPAIRS);
    if (!isMendable || mendable.length === 0 || repairs === MOST_REPAIRS) return compilation;
    for (const problem of mendable) REPAIRS[problem.code](source, problem);
  }
}

const REPAIRS: Record<string, (source: SchemaSource, problem: Problem) => void> = {
  'parallel-writes': dropField,
  'unwritten-field': dropField,
  'unstated-join': (source, { path }) => (taskAt(source, path).join = 'xor'),
};

function dropField(source: SchemaSource, { path }: Problem): void {
  const [key, field] = path.slice(-2);
  if (key === 'output') source.output = source.output?.filter((other) => other !== field);
  if (key === 'set') delete taskAt(source, path).set;
  if ((key === 'reads' || key === 'writes') && NOTES.includes(String(field))) {
    const task = taskAt(source, path);
    task[key] = task[key]?.filter((other) => other !== field);
  }
}

function taskAt(source: SchemaSource, path: Problem['path']): TaskSource {
  const net = path[0] === 'nets' ? source.nets?.[path[1]] : source;
  return net?.tasks[path[path.indexOf('tasks') + 1]] ?? {};
}

/** As YAML, with a line for each task. */
export function describeSchema({ source, bind }: Specimen): string {
  const document = new Document({ bind, schema: source });
  visit(document, {
    Pair(_, { key, value }) {
      const name = isScalar(key) && key.value;
      const isOutline =
        ['schema', 'nets', 'tasks'].includes(`${name}`) || `${name}` in (source.nets ?? {});
      if (isCollection(value)) value.flow = !isOutline;
    },
  });
  return document.toString({ lineWidth: 0 });
}
