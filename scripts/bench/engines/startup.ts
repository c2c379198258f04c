/** What it takes to bring up any rival. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../../../src/node/directory/init.js';
import { LOOPBACK } from '../programs/http.js';

const RETRY_MS = 20;

/** The environment of every rival's processes. */
export const PRODUCTION = { NODE_ENV: 'production', DO_NOT_TRACK: '1' };

export async function choosePorts<Name extends string>(
  names: readonly Name[],
): Promise<Record<Name, number>> {
  const ports = await freePorts(names.length);
  const entries = names.map((name, index) => [name, ports[index]]);
  return Object.fromEntries(entries) as Record<Name, number>;
}

export async function untilListening(signal: AbortSignal, port: number): Promise<void> {
  await persist(signal, () => knock(port));
}

/** Tries until it works, or the rig goes down. */
export async function persist(signal: AbortSignal, attempt: () => Promise<unknown>): Promise<void> {
  for (;;) {
    try {
      await attempt();
      return;
    } catch {
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}

async function knock(port: number): Promise<void> {
  const socket = connect(port, LOOPBACK);
  await once(socket, 'connect');
  socket.destroy();
}
