import { createHmac } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { contentsOf, eventually, PATIENCE_MS, tutti } from '../support/daemons.js';
import { testService } from '../support/service.js';
import { testShop } from '../support/shop.js';

const TOKEN = 'tok_4f9a1c7e5b';
const KEY = Buffer.from('a key of twenty-four bytes');
vi.stubEnv('SHOP_TOKEN', TOKEN);
vi.stubEnv('SHOP_SECRET', `whsec_${KEY.toString('base64')}`);

const priced = (response: ServerResponse) => response.end('{"price":5,"etag":"x"}');

describe('an HTTP binding', () => {
  it('sends the input, signed and with its key, and takes the fields that the task writes', async () => {
    const { url, calls } = await testService(priced);
    const http = {
      url: url + '/items/${input.item}?v=1',
      headers: { authorization: 'Bearer ${env:SHOP_TOKEN}' },
      secret: '${env:SHOP_SECRET}',
    };
    const { sell } = await testShop({ charge: { http } });
    const { id, output } = await sell('a/b?c');

    expect(output).toEqual({ price: 5 });
    const [{ headers, ...call }] = calls;
    expect(call).toMatchObject({ url: '/items/a%2Fb%3Fc?v=1', body: '{"item":"a/b?c"}' });
    expect(headers).toMatchObject({ authorization: `Bearer ${TOKEN}`, 'tutti-case': id });
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${call.body}`;
    const signature = createHmac('sha256', KEY).update(signed).digest('base64');
    expect(headers['webhook-signature']).toBe(`v1,${signature}`);
  });

  it('lets no input move up the path', async () => {
    const { url, calls } = await testService(priced);
    const { incidentOf } = await testShop({ charge: { http: { url: url + '/a/${input.item}' } } });
    expect(await incidentOf('..')).toContain('the url needs "item"');
    expect(calls).toEqual([]);
  });

  it('routes a status that is mapped as a business error', async () => {
    const { url } = await testService((response) => response.writeHead(402).end('no funds'));
    const { sell } = await testShop({ charge: { http: { url, errors: { 402: 'DECLINED' } } } });
    expect(await sell()).toMatchObject({ status: 'failed', code: 'NO_SALE' });
  });

  it('tries again under the same key, no sooner than Retry-After', async () => {
    const { url, calls } = await testService((response) =>
      calls.length === 1 ? response.writeHead(429, { 'retry-after': '1' }).end() : priced(response),
    );
    const { sell } = await testShop({ charge: { http: { url } } });
    expect((await sell()).status).toBe('completed');
    expect(calls[1].headers['idempotency-key']).toBe(calls[0].headers['idempotency-key']);
    expect(calls[1].at - calls[0].at).toBeGreaterThanOrEqual(990);
  });

  it.each<[string, (response: ServerResponse) => unknown, string]>([
    ['fails', (response) => response.writeHead(500).end('boom'), 'answered 500: boom'],
    ['redirects', (response) => response.writeHead(307, { location: '/x' }).end(), 'answered 307'],
    ['hangs', () => undefined, 'did not finish within 1000 ms'],
    ['stalls half way', (response) => response.write('{"pri'), 'did not finish within 1000 ms'],
    ['hangs up', (response) => response.destroy(), 'the call failed: socket hang up'],
    [
      'gives a page',
      (response) => response.end('<html>'),
      'expected an object with the fields "price"',
    ],
    ['gives a wrong type', (response) => response.end('{"price":"5"}'), '"price" must be number'],
    ['floods', (response) => response.end(Buffer.alloc(5_000_000)), 'the answer is over'],
  ])('ends in an incident that names the cause if the service %s', async (_, answer, cause) => {
    const { url, calls } = await testService(answer);
    const { incidentOf } = await testShop({ charge: { http: { url }, timeout: 'PT1S' } });
    expect(await incidentOf()).toContain(cause);
    expect(calls).toHaveLength(2);
  });

  it('waits after a 202, also through a restart, for the service to complete the work', async () => {
    const { url, calls } = await testService((response) => response.writeHead(202).end());
    const shop = await testShop({ charge: { http: { url, send: 'item' } } });
    const { id } = await shop.sell('pen', 0);
    await eventually(async () =>
      expect((await shop.client.status(id)).work[0].dueAt).toBeDefined(),
    );
    await shop.daemon.stop();
    await shop.start();

    const item = JSON.parse(calls[0].body);
    await eventually(() => shop.client.complete([{ id: item.id, output: { price: 9 } }]));
    expect((await shop.client.status(id)).output).toEqual({ price: 9 });
    expect(calls).toHaveLength(1);
  });

  it('calls again if the service does not report in time', async () => {
    const { url, calls } = await testService((response) =>
      calls.length === 1 ? response.writeHead(202).end() : priced(response),
    );
    const { sell } = await testShop({ charge: { http: { url, completeWithin: 'PT0.1S' } } });
    expect((await sell()).output).toEqual({ price: 5 });
  });

  it('calls again if the service reports a fault before its 202 has arrived', async () => {
    const { url, calls } = await testService(async (response, { body }) => {
      if (calls.length > 1) return priced(response);
      const { id, case: caseId } = JSON.parse(body);
      await client.fail([{ id, attempt: 1, message: 'jammed' }]);
      await eventually(async () => expect((await client.status(caseId)).work[0].attempts).toBe(2));
      response.writeHead(202).end();
    });
    const { client, sell } = await testShop({ charge: { http: { url, send: 'item' } } });
    expect((await sell()).output).toEqual({ price: 5 });
  });

  it('makes no more calls at a time than its limit', async () => {
    let [open, most] = [0, 0];
    const { url } = await testService((response) => {
      most = Math.max(most, ++open);
      setTimeout(() => (open--, priced(response)), 20);
    });
    const { sell } = await testShop({ charge: { http: { url }, concurrency: 3 } });
    const cases = await Promise.all(Array.from({ length: 20 }, () => sell()));
    expect(cases.every(({ status }) => status === 'completed')).toBe(true);
    expect(most).toBeLessThanOrEqual(3);
  });

  it.each([
    ['done', priced, { outcome: 'done', output: { price: 5 } }],
    ['in doubt', (response: ServerResponse) => response.destroy(), { outcome: 'unknown' }],
  ])(
    'lets a withdrawn call finish, and tells its undo that it is %s',
    async (_, finish, undoes) => {
      const open: ServerResponse[] = [];
      const { url, calls } = await testService((response, call) =>
        call.url === '/refund' ? response.end('OK') : open.push(response),
      );
      const refund = { http: { url: `${url}/refund`, send: 'item' } };
      const { client, sell } = await testShop({ charge: { http: { url } }, refund });
      const { id } = await sell('pen', 0);
      await eventually(() => expect(open).toHaveLength(1));
      const cancelling = client.cancel(id);
      await eventually(async () =>
        expect((await client.status(id)).work[0].state).toBe('settling'),
      );
      finish(open[0]);

      await cancelling;
      expect((await client.status(id, { waitMs: PATIENCE_MS })).status).toBe('cancelled');
      expect(JSON.parse(calls[1].body).undoes).toMatchObject(undoes);
    },
  );

  it('keeps a secret that the service repeats out of the store and the log', async () => {
    const { url } = await testService((response, { headers }) =>
      response.writeHead(401).end(`bad token ${headers.authorization?.replace('_', '\\u005f')}`),
    );
    const http = { url, headers: { authorization: '${env:SHOP_TOKEN}' } };
    const { dir, incidentOf, log, daemon } = await testShop({ charge: { http } });
    expect(await incidentOf()).toContain('bad token [secret]');
    await daemon.stop();
    expect(contentsOf(dir) + log()).not.toContain(TOKEN);
  });

  it('refuses an output that holds a secret, but not for a field that it ignores', async () => {
    const { url } = await testService((response, { body }) =>
      response.end(JSON.stringify({ price: 5, [JSON.parse(body).item]: [TOKEN] })),
    );
    const http = { url, headers: { authorization: '${env:SHOP_TOKEN}' } };
    const { incidentOf, sell } = await testShop({ charge: { http } });
    expect((await sell('debug')).output).toEqual({ price: 5 });
    expect(await incidentOf('price')).toContain('"price" was left out, since it holds a secret');
  });
});

describe('a command binding', () => {
  const node = (script: string, rest = {}) => ({
    charge: { command: { run: [process.execPath, '-e', script], ...rest } },
  });

  it("gets JSON and gives JSON, and sees nothing of the daemon's secrets", async () => {
    const script = `const { item } = JSON.parse(fs.readFileSync(0));
      console.log(JSON.stringify({ price: process.env.SHOP_TOKEN ? -1 : item.length * process.env.RATE }))`;
    const { sell } = await testShop(node(script, { env: { RATE: '2' } }));
    expect((await sell('$(id);')).output).toEqual({ price: 12 });
  });

  it('routes an exit status that is mapped as a business error', async () => {
    const { sell } = await testShop(node('process.exit(3)', { errors: { 3: 'DECLINED' } }));
    expect((await sell()).code).toBe('NO_SALE');
  });

  it.each([
    [node('console.error("out of ink"); process.exit(1)'), 'ended with 1: out of ink'],
    [node('console.log("hello")'), 'expected an object'],
    [node('for (;;) fs.writeSync(1, "x".repeat(1000))'), 'the command'],
    [{ charge: { command: { run: ['./no-such-program'] } } }, 'ENOENT'],
  ])('ends in an incident that names the cause: %#', async (tasks, cause) => {
    expect(await (await testShop(tasks)).incidentOf()).toContain(cause);
  });

  it('succeeds though it leaves a process behind', async () => {
    const run = ['sh', '-c', `sleep 600 & echo '{"price":1}'`];
    const { sell } = await testShop({ charge: { command: { run } } });
    expect((await sell()).output).toEqual({ price: 1 });
  });

  it('is ended, with what it has started, when its time is up', async () => {
    const run = ['sh', '-c', 'sleep 60 & echo $! > pid; wait'];
    const { dir, incidentOf } = await testShop({ charge: { command: { run }, timeout: 'PT1S' } });
    expect(await incidentOf()).toContain('did not finish');
    const stat = `/proc/${readFileSync(join(dir, 'pid'), 'utf8').trim()}/stat`;
    await eventually(() =>
      expect(existsSync(stat) && !/ Z /.test(readFileSync(stat, 'utf8'))).toBe(false),
    );
  });
});

describe('the settings', () => {
  it('take effect when the file is saved, also for work that was waiting', async () => {
    const { url } = await testService(priced);
    const { client, configure, sell } = await testShop();
    const waiting = await sell('pen', 0);
    expect((await client.schemas())[0].unbound).toEqual(['charge', 'refund']);
    configure({ charge: { http: { url } } });
    expect((await client.status(waiting.id, { waitMs: PATIENCE_MS })).status).toBe('completed');
    expect((await client.schemas())[0].unbound).toEqual(['refund']);
  });

  it('read a secret from its file again on a reload', async () => {
    const { url, calls } = await testService(priced);
    const { dir, configure, sell } = await testShop();
    configure({ charge: { http: { url, headers: { 'x-key': '${file:key.txt}' } } } });
    for (const key of ['first', 'second']) {
      writeFileSync(join(dir, 'key.txt'), `\ufeff${key}\r\n`);
      expect((await tutti('reload', '--dir', dir)).code).toBe(0);
      await sell();
    }
    expect(calls.map(({ headers }) => headers['x-key'])).toEqual(['first', 'second']);
  });

  it.each([
    [{ http: { url: '${env:NO_SUCH}' } }, 'The variable NO_SUCH is not set'],
    [{ http: { url: 'localhost:1' } }, 'starts with http://'],
    [{ http: { url: 'http://${input.item}/' } }, 'only in its path and query'],
    [{ http: { url: 'http://localhost', secret: 'abc' } }, 'whsec_'],
    [{ http: { url: 'http://localhost', errors: { 200: 'X' } } }, 'not a valid status'],
    [{ http: { uri: 'http://localhost' } }, 'has the key "uri"'],
    [{ command: { run: 'ls -l' } }, 'must be a list'],
  ])('stay as they were if the new ones are wrong: %j', async (charge, cause) => {
    const { client, configure, sell } = await testShop({}, { charge: () => ({ price: 1 }) });
    configure({ charge });
    await expect(client.reloadSettings()).rejects.toThrow(cause);
    expect((await sell()).output).toEqual({ price: 1 });
  });
});
