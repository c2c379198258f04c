import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Gate, type Pass } from './gate.js';

declare module 'fastify' {
  interface FastifyRequest {
    pass: Pass | null;
  }
}

const GATE_BYTES = 16 * 1024 * 1024;
/** About what a request takes in memory beside its body. Smaller ones than this need no gate. */
const REQUEST_BYTES = 16 * 1024;
/** What a body of unknown length counts as. */
const CHUNKED_BYTES = 256 * 1024;

/** New cases have a gate of their own, so that a flood of them cannot hold up the work that ends cases. */
export function applyBackPressure(app: FastifyInstance): void {
  const [starts, others] = [new Gate(GATE_BYTES), new Gate(GATE_BYTES)];
  app.decorateRequest('pass', null);
  app.addHook('onRequest', (request, reply, done) => {
    const bytes = bodyBytesOf(request);
    const isStart = request.method === 'POST' && request.routeOptions.url === '/v1/cases';
    if (!isStart && bytes < REQUEST_BYTES) {
      done();
      return;
    }
    const gate = isStart ? starts : others;
    const pass = (request.pass = gate.enter(bytes + REQUEST_BYTES, done));
    reply.raw.on('close', () => pass.leave());
  });
}

/** For a request that may now wait for long, and has no more use for its body. */
export function makeRoom(request: FastifyRequest): void {
  request.body = undefined;
  request.pass?.leave();
}

function bodyBytesOf({ headers }: FastifyRequest): number {
  return headers['transfer-encoding'] ? CHUNKED_BYTES : Number(headers['content-length'] ?? 0);
}
