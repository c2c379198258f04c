import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { apiAccess } from '../../src/node/directory/api-address.js';
import { Gate } from '../../src/node/http/gate.js';
import { Intake } from '../../src/node/intake.js';
import { eventually, testCluster } from '../support/daemons.js';

describe('a gate', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  function crowd(...sizes: number[]) {
    const gate = new Gate(100);
    const fates: string[] = [];
    const passes = sizes.map((bytes, index) =>
      gate.enter(bytes, (refusal) => fates.push(`${index} ${refusal?.code ?? 'in'}`)),
    );
    return { fates, passes };
  }

  it('lets requests in in order, as others leave, and a large one alone', () => {
    const { fates, passes } = crowd(60, 500, 10);
    expect(fates).toEqual(['0 in']);
    passes[0].leave();
    passes[0].leave();
    expect(fates).toEqual(['0 in', '1 in']);
    passes[1].leave();
    expect(fates).toEqual(['0 in', '1 in', '2 in']);
  });

  it('refuses what has waited for a second, and forgets a caller who has gone', () => {
    const { fates, passes } = crowd(60, 60, 60, 10);
    passes[1].leave();
    vi.advanceTimersByTime(1000);
    expect(fates).toEqual(['0 in', '2 overloaded', '3 in']);
  });
});

describe('the intake', () => {
  const waiting = (input: object) => ({ input, caller: undefined }) as never;
  const start = () => waiting({ kind: 'start' });

  it('lets new cases give way to those under way, but not for long', () => {
    const intake = new Intake();
    for (let count = 0; count < 200; count++) intake.add(start());
    const taken = [
      intake.take(0, true),
      intake.take(1, true),
      intake.take(2, false),
      intake.take(100, true),
    ];
    expect(taken.map(({ length }) => length)).toEqual([64, 0, 64, 64]);
  });
});

describe('an overloaded daemon', () => {
  it('answers new cases with 429 and Retry-After, and serves all else', async () => {
    const cluster = await testCluster(['a']);
    await cluster.start();
    await cluster.publish('a', 'name: one\nroles: [a]\nstart: only\ntasks: { only: { role: a } }');
    const { dir, client } = cluster.member('a');
    const { url, token } = apiAccess(dir);
    const post = () =>
      request(`${url}/v1/cases`, {
        method: 'POST',
        headers: { authorization: `Bearer ${token}` },
      });

    // Together they announce bodies that fill the gate, and never send them.
    const announce = `POST /v1/cases HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${token}\r\nContent-Length:`;
    await client.start({ schema: 'one', key: 'first' });
    const first = '{"schema":"one","key":"first","waitMs":600000}';
    const hogs = [`${announce} ${first.length}\r\n\r\n${first}`, ''].map((ahead) => {
      const socket = connect(Number(new URL(url).port), '127.0.0.1');
      socket.write(`${ahead}${announce} ${16 * 1024 * 1024 - 40_000}\r\n\r\n`);
      return socket;
    });
    const refusal = await eventually(async () => {
      const [response] = await once(post().end('{"schema":"none"}'), 'response');
      expect(response.statusCode).toBe(429);
      return response as IncomingMessage;
    });
    expect(refusal.headers['retry-after']).toBe('1');
    expect(await json(refusal)).toMatchObject({ error: { code: 'overloaded' } });
    expect((await client.status('first')).status).toBe('running');

    // This one's request is pipelined behind one that has not been answered.
    hogs[0].destroy();
    const { status } = await eventually(() => client.start({ schema: 'one' }));
    expect(status).toBe('running');
    hogs[1].destroy();
  });
});
