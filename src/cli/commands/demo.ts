import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { CaseStatus, Fields } from '../../api/types.js';
import { readText } from '../../node/text-file.js';
import { LocalCluster, type Member } from '../local-cluster.js';
import { type Context, list, print, show, table } from '../terminal.js';

const ROLES = ['buyer', 'seller', 'carrier'];
const PATIENCE_MS = 60_000;
const ORDER = {
  items: [
    { sku: 'cello-strings', quantity: 4 },
    { sku: 'rosin', quantity: 10 },
  ],
  address: '12 Harbour Lane, Leith',
};

type Say = (...lines: string[]) => void;

interface View {
  org: string;
  tasks: string[];
  data: Fields;
}

export async function demo(context: Context): Promise<void> {
  const say: Say = (...lines) => {
    if (!context.json) print(lines);
  };
  const cluster = await LocalCluster.create(ROLES);
  const interrupt = (): void => void cluster.destroy().then(() => process.exit(1));
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    await open(cluster, say);
    const cases = await runOrders(cluster, say);
    const views = await Promise.all(cluster.members.map((member) => viewOf(member, 'PO-3')));
    show(context, { cases, views }, () => describeViews(views));
  } finally {
    await cluster.destroy();
  }
}

function example(file: string): string {
  return fileURLToPath(new URL(`../../../examples/order/${file}`, import.meta.url));
}

async function open(cluster: LocalCluster, say: Say): Promise<void> {
  say(
    'Three companies, each with its own daemon, keys and store. There is no server between them.',
  );
  for (const member of cluster.members) member.handlers = example(`${member.org}.js`);
  await cluster.start();
  await cluster.publish('buyer', readText(example('order.yaml')));
  const rows = [];
  for (const { org, pid, client } of cluster.members) {
    const [schema] = await client.schemas();
    rows.push([`  ${org}`, `process ${String(pid)}`, `does ${list(schema?.tasks ?? [])}`]);
  }
  say(...table(rows));
}

async function runOrders(cluster: LocalCluster, say: Say): Promise<CaseStatus[]> {
  const [buyer, carrier] = [cluster.member('buyer'), cluster.member('carrier')];
  const order = async (key: string, budget: number): Promise<CaseStatus> => {
    const input = { ...ORDER, budget };
    const ended = await buyer.client.start({ schema: 'order', input, key, waitMs: PATIENCE_MS });
    if (ended.status !== 'completed') throw new Error(`${key} did not complete:\n${buyer.log}`);
    say(`  ${key} completed: ${String(ended.output?.outcome)}`);
    return ended;
  };

  say('', 'The buyer orders twice: with too small a budget, and with enough.');
  const cases = [await order('PO-1', 100), await order('PO-2', 500)];
  say('', 'It orders again. This time the carrier dies in the middle of the delivery.');
  const [survivor] = await Promise.all([order('PO-3', 500), crashDuringDelivery(carrier, say)]);
  const claims = (await carrier.client.history('PO-3')).filter(({ event }) => event === 'claimed');
  const ids = new Set(claims.map(({ work }) => work));
  say(`  Its handler was given the delivery ${claims.length} times, under ${ids.size} work id.`);
  return [...cases, survivor];
}

async function crashDuringDelivery(carrier: Member, say: Say): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  const work = async (): Promise<unknown> =>
    (await carrier.client.status('PO-3').catch(() => undefined))?.work[0];
  while (!(await work()) && performance.now() < deadline) await sleep(10);
  say(`  kill -9 ${String(carrier.pid)}`);
  await carrier.stop('SIGKILL');
  await carrier.start();
  say(`  The carrier is back as process ${String(carrier.pid)}, and takes the work up again.`);
}

async function viewOf({ org, client }: Member, key: string): Promise<View> {
  const history = await client.history(key);
  const tasks = history.flatMap(({ event, task }) => (event === 'completed' ? (task ?? []) : []));
  return {
    org,
    tasks,
    data: Object.fromEntries(history.flatMap(({ data }) => Object.entries(data ?? {}))),
  };
}

function describeViews(views: View[]): string[] {
  const fields = [...new Set(views.flatMap(({ data }) => Object.keys(data)))];
  const rows = fields.map((field) => [
    `  ${field}`,
    ...views.map(({ data }) => (field in data ? 'yes' : '-')),
    JSON.stringify(views.find(({ data }) => field in data)?.data[field]),
  ]);
  return [
    '',
    'What each side could see of PO-3, from its own history:',
    ...table([['', ...views.map(({ org }) => org), ''], ...rows]),
    '',
    `The schema and the handlers are in ${example('')}`,
  ];
}
