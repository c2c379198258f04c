import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Member } from '../../src/cli/local-cluster.js';
import { freePorts } from '../../src/node/directory/init.js';
import { eventually, testCluster, tutti } from '../support/daemons.js';

const EXAMPLE = 'examples/order';
const ORDER = '{"items":[{"sku":"rosin","quantity":2}],"address":"Leith","budget":50}';

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'tutti-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const write = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  return { folder, write };
}

async function json(...args: string[]) {
  const { code, stdout, stderr } = await tutti(...args, '--json');
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

it('takes three organizations from nothing to a finished case', async () => {
  const { folder, write } = scratch();
  const orgs = ['buyer', 'seller', 'haulage'];
  const at = (org: string) => ['--dir', join(folder, org)];
  const ports = await freePorts(6);
  for (const org of orgs) {
    await json(
      'init',
      ...at(org),
      '--org',
      org,
      '--listen',
      `/ip4/127.0.0.1/tcp/${ports.pop()}`,
      '--api',
      `127.0.0.1:${ports.pop()}`,
    );
    write(
      `${org}.card`,
      `\ufeff${(await tutti('card', ...at(org))).stdout.replaceAll('\n', '\r\n')}`,
    );
  }
  const befriend = (org: string, other: string, ...flags: string[]) =>
    json('partner', 'add', join(folder, `${other}.card`), ...at(org), ...flags);
  await Promise.all([
    befriend('buyer', 'seller'),
    befriend('buyer', 'haulage'),
    befriend('seller', 'haulage'),
  ]);
  await Promise.all([befriend('seller', 'buyer', '--auto-accept'), befriend('haulage', 'buyer')]);

  const members = orgs.map((org) => new Member(org, join(folder, org)));
  for (const member of members) {
    member.handlers = `${EXAMPLE}/${member.org.replace('haulage', 'carrier')}.js`;
    onTestFinished(async () => void (await member.stop('SIGKILL')));
  }
  await Promise.all(members.map((member) => member.start()));

  const publishing = json(
    'publish',
    `${EXAMPLE}/order.yaml`,
    '--bind',
    'carrier=haulage',
    '--wait',
    ...at('buyer'),
  );
  await eventually(async () => {
    expect((await tutti('schemas', ...at('buyer'))).stdout).toContain(
      'haulage must first add seller as a partner',
    );
  });
  expect(await tutti('start', 'order', '--input', ORDER, ...at('buyer'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Not all partners have accepted'),
  });
  await befriend('haulage', 'seller');
  expect(await json('accept', 'order', ...at('haulage'))).toMatchObject({
    roles: ['carrier'],
    handlers: ['deliver'],
  });
  expect(await publishing).toMatchObject({ schema: 'buyer/order', state: 'active' });

  const key = 'PO-1\u001b[2J';
  const started = await json(
    'start',
    'buyer/order',
    '--input',
    ORDER,
    '--key',
    key,
    '--wait',
    ...at('buyer'),
  );
  expect(started).toMatchObject({
    status: 'completed',
    output: { outcome: 'delivered 80 g to Leith' },
  });
  expect(await json('status', key, ...at('haulage'))).toMatchObject({ id: started.id });
  expect((await tutti('history', started.id, ...at('seller'))).stdout).toMatch(
    /handed-off +dispatch +to deliver at haulage/,
  );
  expect((await tutti('cases', ...at('seller'))).stdout).toContain(String.raw`PO-1\u001b[2J`);
  expect((await json('partner', 'list', ...at('seller'))).items).toMatchObject([
    { linked: true },
    { linked: true },
  ]);
  expect(await Promise.all(members.map((member) => member.stop()))).toEqual([0, 0, 0]);
});

it('runs the demo', async () => {
  const { cases, views } = await json('demo');
  expect(cases).toMatchObject(Array(3).fill({ status: 'completed' }));
  expect(Object.keys(views[2].data).sort()).toEqual(['address', 'delivery', 'parcel']);
});

describe('check', () => {
  it('shows who does and who may learn what', async () => {
    const { code, stdout } = await tutti('check', `${EXAMPLE}/order.yaml`);
    expect(code).toBe(0);
    expect(stdout).toMatch(/carrier +deliver\n/);
    expect(stdout).toMatch(/price +buyer, seller\n/);
  });

  it('gives the file and line of a mistake, and fails', async () => {
    const file = scratch().write(
      's.yaml',
      readFileSync(`${EXAMPLE}/order.yaml`, 'utf8').replace('start: quote', 'start: qoute'),
    );
    const { code, stdout } = await tutti('check', file, '--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      verdict: 'invalid',
      problems: [{ file, line: 24 }],
    });
  });

  it('names the cause if a file is not UTF-8', async () => {
    const file = scratch().write('s.yaml', Buffer.from('\ufeffname: x', 'utf16le'));
    expect(await tutti('check', file)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Save it as UTF-8'),
    });
  });
});

describe('test', () => {
  it('passes scenarios whose schema is in another file', async () => {
    expect(
      await json('test', `${EXAMPLE}/order.test.yaml`, '--faults', '--seed', '3'),
    ).toMatchObject({ passed: 2, failed: 0 });
  });

  it('reports a failure with its line, and goes on', async () => {
    const { folder, write } = scratch();
    cpSync(EXAMPLE, folder, { recursive: true });
    const file = write(
      't.yaml',
      readFileSync(`${EXAMPLE}/order.test.yaml`, 'utf8').replace('then: [pay]', 'then: [pack]'),
    );
    const { code, stdout } = await tutti('test', file);
    expect(code).toBe(1);
    expect(stdout).toContain(`${file}:8: Expected the offers to be ["pack"], but found ["pay"].`);
    expect(stdout).toContain('1 passed, 1 failed');
  });
});

describe('refusals', () => {
  it.each([[['frobnicate']], [['start']], [['init']], [['publish', 'x', '--bind', 'role']]])(
    '%j is wrong usage',
    async (args) => {
      expect((await tutti(...args)).code).toBe(2);
    },
  );

  it('name their cause', async () => {
    const cluster = await testCluster(['a', 'b']);
    const [a, b] = [cluster.member('a'), cluster.member('b')];
    const { folder, write } = scratch();
    const refused = async (cause: string, ...args: string[]) =>
      expect(await tutti(...args)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(cause),
      });

    await refused('Run "tutti init"', 'status', 'x', '--dir', folder);
    await refused('Is "tutti daemon" running?', 'status', 'x', '--dir', a.dir);
    await refused('already holds an organization', 'init', '--org', 'a', '--dir', a.dir);
    await refused(
      'no TCP multiaddr',
      'init',
      '--org',
      'x',
      '--listen',
      'localhost:1',
      '--dir',
      folder,
    );
    await refused(
      'is not a function',
      'daemon',
      '--dir',
      a.dir,
      '--handlers',
      write('h.mjs', 'export default { x: 1 }'),
    );
    const card = JSON.stringify({ ...(await json('card', '--dir', b.dir)), org: 'bank' });
    await refused(
      'signature does not match',
      'partner',
      'add',
      write('card', card),
      '--dir',
      a.dir,
    );

    await a.start();
    await refused('Another daemon is already running', 'daemon', '--dir', a.dir);
    const [configA, configB] = [a, b].map(({ dir }) =>
      readFileSync(join(dir, 'config.yaml'), 'utf8'),
    );
    for (const setting of [/listen: .*/, /api: .*/]) {
      writeFileSync(
        join(b.dir, 'config.yaml'),
        String(configB).replace(setting, String(setting.exec(String(configA)))),
      );
      await refused('address already in use', 'daemon', '--dir', b.dir);
    }
  });
});
