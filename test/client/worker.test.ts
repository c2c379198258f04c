import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { type Handlers, startWorker, type WorkerOptions } from '../../src/index.js';
import { eventually, PATIENCE_MS } from '../support/daemons.js';
import { testShop } from '../support/shop.js';

async function staffed(handlers: Handlers, options: Partial<WorkerOptions> = {}) {
  const shop = await testShop();
  const worker = startWorker({
    client: shop.client,
    handlers,
    onError: () => undefined,
    ...options,
  });
  onTestFinished(() => worker.stop(0));
  return { ...shop, worker };
}

describe('a worker', () => {
  it('does work in batches, and no more at a time than it may', async () => {
    let [open, most] = [0, 0];
    const charge = async ({ item }: { item: number }) => {
      most = Math.max(most, ++open);
      await sleep(5);
      open--;
      return { price: item };
    };
    const { client, sell } = await staffed({ 'sale/charge': charge }, { concurrency: 10 });
    const complete = vi.spyOn(client, 'complete');
    const items = Array.from({ length: 100 }, (_, index) => index);
    const cases = await Promise.all(items.map((item) => sell(item)));
    expect(cases.map(({ output }) => output?.price)).toEqual(items);
    expect(most).toBeLessThanOrEqual(10);
    expect(complete.mock.calls.length).toBeLessThan(items.length);
  });

  it('keeps work that takes longer than its lease', async () => {
    const charge = vi.fn(() => sleep(3500, { price: 1 }));
    const { sell } = await staffed({ charge }, { leaseMs: 2500 });
    expect((await sell()).status).toBe('completed');
    expect(charge).toHaveBeenCalledTimes(1);
  });

  it.each<[Handlers[string], string]>([
    [() => Promise.reject(new Error('no ink')), 'no ink'],
    [() => ({ price: 'free' }), '"price" must be number'],
    [() => ({ price: NaN }), 'not a JSON number'],
    [() => ({ price: 1n }), 'bigint'],
    [(_, { fail }) => fail(402 as never), 'No flow takes the error 402'],
    [() => Promise.reject(Object.create(null)), 'has no text'],
  ])('turns what goes wrong into faults, and then an incident: %#', async (charge, cause) => {
    expect(await (await staffed({ charge })).incidentOf()).toContain(cause);
  });

  it('reports a business error', async () => {
    const { sell } = await staffed({ charge: (_, { fail }) => fail('DECLINED') });
    expect((await sell()).code).toBe('NO_SALE');
  });

  it('lets a handler use a copy of its context', async () => {
    const { sell } = await staffed({ charge: (_, context) => ({ ...context }).fail('DECLINED') });
    expect((await sell()).code).toBe('NO_SALE');
  });

  it('aborts withdrawn work, and tells the undo what it did', async () => {
    const charge = vi.fn<Handlers[string]>((_, { signal }) =>
      once(signal, 'abort').then(() => ({ price: 3 })),
    );
    const refund = vi.fn();
    const { client, sell } = await staffed({ charge, refund });
    const { id } = await sell('pen', 0);
    await eventually(() => expect(charge).toHaveBeenCalled());
    await client.cancel(id);
    expect((await client.status(id, { waitMs: PATIENCE_MS })).status).toBe('cancelled');
    expect(refund.mock.calls[0][1].undoes).toMatchObject({ outcome: 'done', output: { price: 3 } });
  });

  it('holds a result while the daemon is away, and reports it before it stops', async () => {
    let finish: (output: object) => void = () => undefined;
    const charge = vi.fn(() => new Promise<never>((resolve) => (finish = resolve as never)));
    const { client, daemon, start, sell, worker } = await staffed({ charge });
    const { id } = await sell('pen', 0);
    await eventually(() => expect(charge).toHaveBeenCalled());
    await daemon.stop();
    const stopped = worker.stop(PATIENCE_MS);
    finish({ price: 4 });
    await start();
    await stopped;
    expect((await client.status(id)).output).toEqual({ price: 4 });
  });

  it('gives back what it has not finished in its time of grace', async () => {
    const charge = vi.fn<Handlers[string]>((_, { signal }) =>
      sleep(PATIENCE_MS, undefined, { signal }),
    );
    const { client, sell, worker } = await staffed({ charge });
    await sell('pen', 0);
    await eventually(() => expect(charge).toHaveBeenCalled());
    await worker.stop(0);
    expect(await client.claim({ waitMs: 30_000 })).toMatchObject([{ attempt: 2 }]);
  });
});
