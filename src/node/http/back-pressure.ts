import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Gate, type Pass } from './gate.js';

declare module 'fastify' {
  interface FastifyRequest {
    pass: Pass | null;
  }
}

/** Twice the largest body, so that one slow upload does not shut all others out. */
const GATE_BYTES = 32 * 1024 * 1024;
/** What a request counts as beside its body. */
const REQUEST_BYTES = 32 * 1024;
/** Other requests than starts pass without a gate if their body is smaller. */
const SMALL_BODY_BYTES = 16 * 1024;
/** What a body of unknown length counts as. */
const CHUNKED_BYTES = 1024 * 1024;

/** New cases have a gate of their own, so that a flood of them cannot hold up the work that ends cases. */
export function applyBackPressure(app: FastifyInstance): void {
  const [starts, others] = [new Gate(GATE_BYTES), new Gate(GATE_BYTES)];
  app.decorateRequest('pass', null);
  app.addHook('onRequest', (request, reply, done) => {
    const bytes = bodyBytesOf(request);
    const isStart = request.method === 'POST' && request.routeOptions.url === '/v1/cases';
    if (!isStart && bytes < SMALL_BODY_BYTES) {
      done();
      return;
    }
    const gate = isStart ? starts : others;
    const pass = (request.pass = gate.enter(bytes + REQUEST_BYTES, done));
    const { socket } = request.raw;
    const leave = (): void => {
      socket.off('close', leave);
      pass.leave();
    };
    reply.raw.on('close', leave);
    // The answer to a pipelined request has no socket yet, and so hears nothing of its end.
    if (!reply.raw.socket) socket.setMaxListeners(0).on('close', leave);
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
