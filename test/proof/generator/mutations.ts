/** Changes that ignore a net's structure. The checker decides which of them are kept. */
import type { TaskSource } from '../../../src/schema/normalize.js';
import { branchesOf } from '../game/net.js';
import { addPlace, isPlainWork, nodesOf, type Spot, union } from './draft.js';
import { NOTES } from './fields.js';
import { addGuards } from './tasks.js';

type Mutation = (task: TaskSource, spot: Spot, name: string) => void;

export function mutate(spot: Spot): void {
  const { random } = spot.draft;
  const [name, task] = random.pick(Object.entries(spot.net.tasks));
  random.pick(MUTATIONS)(task, spot, name);
}

// New flows begin or end at plain work, so every new cycle has something to wait for.
const MUTATIONS: Mutation[] = [
  function addBranch(task, spot) {
    if (!isPlainWork(task)) return;
    const split = spot.draft.random.pick(['and', 'xor', 'or'] as const);
    const targets = union(
      [anyNode(spot)],
      branchesOf(task).map(({ to }) => to),
    );
    if (split === 'and') Object.assign(task, { split, next: targets });
    else addGuards(spot, task, split, targets);
  },
  function addFlowToJoin(task, spot) {
    if (!isPlainWork(task) || task.split) return;
    const { random } = spot.draft;
    const [to, target] = random.pick(Object.entries(spot.net.tasks));
    task.next = union(
      branchesOf(task).map((branch) => branch.to),
      [to],
    );
    target.join = random.pick(['or', 'or', 'and', 'xor', 1] as const);
  },
  function changeJoin(_, { draft, net }) {
    const joins = Object.values(net.tasks).filter(({ join }) => join);
    if (joins.length > 0)
      draft.random.pick(joins).join = draft.random.pick(['and', 'or', 'xor', 1, 2] as const);
  },
  function addRival(task, { draft, net }, name) {
    const places = Object.values(net.places);
    if (places.length === 0 || !isPlainWork(task)) return;
    const place = draft.random.pick(places);
    place.next = union([place.next ?? []].flat(), [name]);
  },
  function declarePlace(task, spot) {
    if (typeof task.next === 'string' && task.next in spot.net.tasks)
      task.next = addPlace(spot, [task.next]);
  },
  function cancelAnything(task, spot) {
    task.cancels = union([anyNode(spot), anyNode(spot), anyNode(spot)]);
  },
  function endEarly(task, { draft }) {
    if (!task.next) task.cancels = draft.random.pick(['net', 'net', 'case'] as const);
  },
  function shareMutex(task, spot) {
    const { random } = spot.draft;
    const net = random.pick([spot.net, ...Object.values(spot.draft.nets)]);
    task.mutex = random.pick(Object.values(net.tasks)).mutex = 'lock';
  },
  function awaitMilestone(task, { draft, net }) {
    task.while = draft.random.pick(Object.keys(net.places));
  },
  function touchAnyField(task, { draft }) {
    const key = draft.random.pick(['reads', 'writes'] as const);
    if (isPlainWork(task)) task[key] = union(task[key], [draft.random.pick(NOTES)]);
  },
  function nameManager(task, { draft, net }) {
    draft.random.pick([task, task, net]).manager = draft.random.pick(draft.roles);
  },
];

function anyNode(spot: Spot): string {
  return spot.draft.random.pick(nodesOf(spot));
}
