/** Forwards TCP on loopback, and holds all that passes for the same time in each direction. */
import { connect, createServer, type Socket } from 'node:net';
import { LOOPBACK } from './http.js';

export interface ProxySettings {
  delayMs: number;
  routes: { from: number; to: number }[];
}

const { delayMs, routes } = JSON.parse(process.argv[2] ?? '') as ProxySettings;

/** Timers of one length fire in the order in which they were set, so the bytes stay in order. */
function forward(source: Socket, target: Socket): void {
  source
    .on('data', (chunk) => setTimeout(() => target.write(chunk), delayMs))
    .on('close', () => setTimeout(() => target.end(), delayMs))
    // A daemon that is not up yet refuses. The close passes that on.
    .on('error', () => undefined);
}

for (const { from, to } of routes) {
  createServer({ noDelay: true }, (caller) => {
    const daemon = connect({ host: LOOPBACK, port: to, noDelay: true });
    forward(caller, daemon);
    forward(daemon, caller);
  }).listen(from, LOOPBACK);
}
