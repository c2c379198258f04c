import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { LOOPBACK } from './http.js';

/** The way into a rival that is only a library. Each request is answered when its case ends. */
export function serveCases(port: number, run: (request: never) => Promise<unknown>): void {
  createServer({ keepAliveTimeout: 120_000 }, (incoming, response) => {
    json(incoming)
      .then((request) => run(request as never))
      .then((result) => response.end(JSON.stringify(result)))
      .catch((error: unknown) => response.writeHead(500).end(String(error)));
  }).listen({ port, host: LOOPBACK, backlog: 2048 });
}
