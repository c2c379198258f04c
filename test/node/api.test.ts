import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { LocalCluster } from '../../src/cli/local-cluster.js';
import { apiAccess } from '../../src/node/directory/api-address.js';
import { eventually, PATIENCE_MS } from '../support/daemons.js';

const SCHEMA = `
name: job
roles: [a, b]
data: { text: { type: string }, size: { type: integer } }
input: [text]
output: [size]
start: measure
tasks:
  measure: { role: b, reads: [text], writes: [size] }
`;
const RACE = `
name: race
roles: [a, b]
manager: a
start: sign
tasks:
  sign: { role: b }
`;

let cluster: LocalCluster;
const at = (org: string) => cluster.member(org).client;

beforeAll(async () => {
  cluster = await LocalCluster.create(['a', 'b']);
  await cluster.start();
  await Promise.all([cluster.publish('a', SCHEMA), cluster.publish('a', RACE)]);
});
afterAll(() => cluster.destroy());

async function offered(request: object = {}) {
  const { id } = await at('a').start({ schema: 'job', input: { text: 'abc' }, ...request });
  const item = await eventually(async () => {
    const [first] = (await at('b').work({ case: id })).items;
    if (!first) throw new Error('nothing is offered yet');
    return first;
  });
  return { caseId: id, id: item.id, item };
}

async function raw(path: string, body?: string, token?: string) {
  const access = apiAccess(cluster.member('a').dir);
  const headers = { authorization: `Bearer ${token ?? access.token}` };
  const response = await fetch(access.url + path, {
    method: body === undefined ? 'GET' : 'POST',
    headers,
    body,
  });
  return { status: response.status, ...((await response.json()) as object) };
}

describe('cases', () => {
  it('are the same for the same key, even when started at once, and are known by it everywhere', async () => {
    const key = 'PO 7/ü?';
    const starts = await Promise.all([1, 2, 3].map(() => offered({ key })));
    expect(new Set(starts.map(({ caseId }) => caseId)).size).toBe(1);
    expect(await at('b').status(key)).toMatchObject({
      id: starts[0]?.caseId,
      schema: 'a/job',
      initiator: 'a',
    });
  });

  it('can be cancelled by their initiator alone', async () => {
    const { caseId, id } = await offered();
    await at('b').claim({ ids: [id] });
    await expect(at('b').cancel(caseId)).rejects.toMatchObject({ code: 'forbidden' });
    await at('a').cancel(caseId);
    expect(await at('a').status(caseId, { waitMs: PATIENCE_MS })).toMatchObject({
      status: 'cancelled',
    });
    expect(await at('b').complete([{ id, output: { size: 3 } }])).toMatchObject([
      { ok: false, error: { code: 'withdrawn' } },
    ]);
  });

  it('take null for what is optional', async () => {
    const { id } = await offered({ key: null, waitMs: null });
    await at('b').claim({ ids: [id] });
    const completion = { id, output: { size: 3 }, error: null, more: null };
    expect(await at('b').complete([completion as never])).toEqual([{ id, ok: true }]);
  });

  it('carry a value of the greatest size', async () => {
    const text = 'é'.repeat(1024 * 1024 - 1);
    expect((await offered({ input: { text } })).item.input.text).toBe(text);
  });

  it('are listed newest first, in pages', async () => {
    const [older, newer] = [await offered(), await offered()];
    const page = await at('a').cases({ schema: 'job', status: 'running', limit: 1 });
    expect(page.items).toMatchObject([{ id: newer.caseId }]);
    expect((await at('a').cases({ before: page.next, limit: 1 })).items).toMatchObject([
      { id: older.caseId },
    ]);
  });
});

describe('work', () => {
  it('goes to one of several claimants, and comes back with the same id when its lease runs out', async () => {
    const { id } = await offered();
    const claims = await Promise.all(
      [1, 2, 3].map(() => at('b').claim({ ids: [id], leaseMs: 3000 })),
    );
    expect(claims.flat()).toMatchObject([{ id, attempt: 1 }]);
    expect(await at('b').claim({ ids: [id], waitMs: PATIENCE_MS })).toMatchObject([
      { id, attempt: 2 },
    ]);
    expect(await at('b').fail([{ id, attempt: 1, message: 'too late' }])).toMatchObject([
      { error: { code: 'not_claimed' } },
    ]);
  });

  it('comes in several answers when it is large', async () => {
    const input = { text: 'x'.repeat(2_000_000) };
    const all = await Promise.all(Array.from({ length: 17 }, () => offered({ input })));
    expect((await at('b').work()).next).toBeDefined();
    const ids = all.map(({ id }) => id);
    expect((await at('b').claim({ ids, max: 100 })).length).toBe(16);
    expect((await at('b').claim({ ids, max: 100 })).length).toBe(1);
  });

  it('survives a wrong output, and takes a repeated completion as harmless', async () => {
    const { caseId, id } = await offered();
    expect(await at('b').complete([{ id, output: { size: 3 } }])).toMatchObject([
      { error: { code: 'not_claimed' } },
    ]);
    await at('b').claim({ ids: [id], tasks: ['job/measure'] });
    const outputs = [{ size: 'three' }, {}, { size: 3, extra: 1 }, { size: 3 }, { size: 4 }];
    expect(
      (await at('b').complete(outputs.map((output) => ({ id, output })))).map(
        ({ ok, error }) => error?.message ?? ok,
      ),
    ).toEqual([
      'Wrong output for "measure": "size" must be integer.',
      'Wrong output for "measure": "size" is missing.',
      'Wrong output for "measure": found "extra", but expected the fields "size".',
      true,
      true,
    ]);
    await at('b').status(caseId, { waitMs: PATIENCE_MS });
    expect(await at('b').complete([{ id }])).toEqual([{ id, ok: true }]);
    expect((await at('a').status(caseId)).output).toEqual({ size: 3 });
  });

  it('matches nothing when a filter names what does not exist', async () => {
    await offered();
    expect((await at('b').work({ case: 'nope' })).items).toEqual([]);
    for (const filter of [
      { ids: ['nope'] },
      { ids: [] },
      { tasks: ['nope'] },
      { tasks: ['race/measure'] },
    ]) {
      expect(await at('b').claim(filter)).toEqual([]);
    }
    expect(await at('b').complete([{ id: 'nope' }])).toMatchObject([
      { error: { code: 'not_found' } },
    ]);
  });

  it('is pending while the organization that decides is down', async () => {
    const { id } = await offered({ schema: 'race', input: {} });
    await at('b').claim({ ids: [id] });
    await cluster.member('a').stop();
    expect(await at('b').complete([{ id }])).toMatchObject([
      { ok: false, error: { code: 'pending', retryable: true } },
    ]);
    await cluster.member('a').start();
    await eventually(async () =>
      expect(await at('b').complete([{ id }])).toEqual([{ id, ok: true }]),
    );
  });
});

describe('a bad request', () => {
  const start = (input: string) => `{"schema":"job","input":${input}}`;

  it.each([
    ['/v1/cases', '{', 400, 'not valid JSON'],
    ['/v1/cases', '', 400, "required property 'schema'"],
    ['/v1/cases', '{"schema":"job","wait":1}', 400, '"wait"'],
    ['/v1/cases', '{"schema":"nope"}', 404, 'No schema "nope"'],
    ['/v1/cases', start('{"text":5}'), 400, '"text" must be string'],
    ['/v1/cases', start('{"text":12345678901234567890}'), 400, 'would lose digits'],
    ['/v1/cases', start(`{"text":${'['.repeat(1e5)}${']'.repeat(1e5)}}`), 400, 'nested more than'],
    ['/v1/cases', start(`{"text":"${'x'.repeat(3e6)}"}`), 400, 'the limit is 2097152'],
    ['/v1/cases/nope', undefined, 404, 'no case with the id or key "nope"'],
    ['/v1/cases/%E0', undefined, 400, 'not a valid url'],
    ['/v1/schemas', '{"source":"name: x"}', 400, 'The schema is invalid'],
    ['/v2', undefined, 404, 'no GET /v2'],
  ])('names its cause: %s %#', async (path, body, status, cause) => {
    expect(await raw(path, body)).toMatchObject({
      status,
      error: { message: expect.stringContaining(cause) },
    });
  });

  it('needs the token for all but /health', async () => {
    expect(await raw('/v1/cases', undefined, 'wrong')).toMatchObject({ status: 401 });
    expect(await raw('/health', undefined, 'wrong')).toMatchObject({ status: 'ready' });
  });
});

describe('workers that are waiting', () => {
  it('get each new piece of work once, of their own tasks and no more than they asked for', async () => {
    await cluster.publish(
      'a',
      SCHEMA.replace('name: job', 'name: rush')
        .replace('role: b', 'role: a')
        .replace('[a, b]', '[a]'),
    );
    const claim = (tasks: string[], waitMs = PATIENCE_MS) =>
      at('a').claim({ tasks, waitMs, max: 2 });
    const stranger = claim(['job/measure'], 500);
    const claimed: string[] = [];
    const worker = async () => {
      const items = await claim(['rush/measure']);
      expect(items.length).toBeLessThanOrEqual(2);
      claimed.push(...items.map((item) => item.case));
    };
    const workers = Promise.all([worker(), worker()]);
    await at('a').schemas();
    const started = await Promise.all(
      Array.from({ length: 9 }, () => at('a').start({ schema: 'rush', input: { text: '' } })),
    );
    await workers;
    while (claimed.length < started.length) await worker();

    expect(claimed.sort()).toEqual(started.map(({ id }) => id).sort());
    expect(await stranger).toEqual([]);
    const events = (await at('a').history(claimed[0])).map(({ event }) => event);
    expect(events).toEqual(['started', 'offered', 'claimed']);
  });
});
