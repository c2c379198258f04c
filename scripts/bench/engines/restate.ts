/**
 * One Restate server, which syncs its log before it answers, and three services.
 *
 * - `http`: partners' steps are plain HTTP calls, journaled by the first organization alone.
 * - `rpc`: partners' steps are durable Restate calls.
 */
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../../../src/node/directory/init.js';
import type { Rival } from '../engine.js';
import { installNode, installPackages, nodeForRivals } from '../install.js';
import { LOOPBACK, post } from '../programs/http.js';
import type { ServiceSettings } from '../programs/restate-service.js';
import { caseInput, type Org, ORGS } from '../programs/workload.js';

const PACKAGES = ['@restatedev/restate-server@1.8.1', '@restatedev/restate-sdk@1.17.2'];
const SERVER = `@restatedev/restate-server-linux-${process.arch}/bin/restate-server`;
const VARIABLES = { NODE_ENV: 'production', RESTATE_LOGGING: 'WARN', DO_NOT_TRACK: '1' };
const RETRY_MS = 20;

type Ports = Record<Org | 'fabric' | 'admin' | 'ingress', number>;

export function restate(peers: string): Rival {
  const home = join(peers, 'restate');
  const server = join(home, 'node_modules', SERVER);
  const node = nodeForRivals(peers);
  return {
    name: 'restate',
    modes: ['http', 'rpc'],

    install() {
      installNode(peers);
      installPackages(home, PACKAGES);
    },

    isInstalled: () => existsSync(server) && existsSync(node),

    async launch(rig, workload, mode) {
      const ports = await choosePorts();
      const [host] = ORGS;
      const durable = mode === 'rpc' ? [...ORGS] : [host];
      writeFileSync(join(rig.folder, 'restate.toml'), configuration(ports));
      rig.start(server, ['--no-logo', '--config-file', 'restate.toml'], VARIABLES);
      for (const org of ORGS) {
        const settings: ServiceSettings = { org, workload, ports, durable, home };
        rig.start(node, [rig.program('restate-service'), JSON.stringify(settings)], VARIABLES);
      }

      const [admin, ingress] = [{ port: ports.admin }, { port: ports.ingress }];
      for (const org of ORGS) await persist(rig.signal, () => knock(ports[org]));
      for (const org of durable) {
        const uri = `http://${LOOPBACK}:${ports[org]}`;
        await persist(rig.signal, () => post(admin, '/deployments', { uri }));
      }
      const probe = { step: 0, parcel: caseInput(0) };
      await persist(rig.signal, () => post(ingress, `/${host}/step`, probe));
      return (input) => post(ingress, `/${host}/run`, input);
    },
  };
}

async function choosePorts(): Promise<Ports> {
  const names = [...ORGS, 'fabric', 'admin', 'ingress'];
  const ports = await freePorts(names.length);
  return Object.fromEntries(names.map((name, index) => [name, ports[index]])) as Ports;
}

function configuration({ fabric, admin, ingress }: Ports): string {
  return `
    disable-telemetry = true
    disable-prometheus = true
    log-filter = "warn"
    default-num-partitions = 1
    listen-mode = "tcp"
    bind-ip = "${LOOPBACK}"
    bind-address = "${LOOPBACK}:${fabric}"
    advertised-host = "${LOOPBACK}"
    advertised-address = "http://${LOOPBACK}:${fabric}/"

    [admin]
    bind-address = "${LOOPBACK}:${admin}"
    disable-web-ui = true

    [ingress]
    bind-address = "${LOOPBACK}:${ingress}"
  `;
}

async function knock(port: number): Promise<void> {
  const socket = connect(port, LOOPBACK);
  await once(socket, 'connect');
  socket.destroy();
}

/** Tries until it works, or the rig goes down. */
async function persist(signal: AbortSignal, attempt: () => Promise<unknown>): Promise<void> {
  for (;;) {
    try {
      await attempt();
      return;
    } catch {
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}
