import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Call {
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  at: number;
}

/** A service on loopback that records its calls, until the test ends. */
export async function testService(answer: (response: ServerResponse, call: Call) => unknown) {
  const calls: Call[] = [];
  const server = createServer(async (request, response) => {
    const { url = '', headers } = request;
    const call = { url, headers, body: await text(request), at: Date.now() };
    calls.push(call);
    answer(response, call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, calls };
}
