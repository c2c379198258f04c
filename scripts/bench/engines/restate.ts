/**
 * One Restate server, which syncs its log before it answers, and three services.
 *
 * - `http`: partners' steps are plain HTTP calls, journaled by the first organization alone.
 * - `rpc`: partners' steps are durable Restate calls.
 */
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Rival } from '../engine.js';
import { installNode, installPackages, nodeForRivals } from '../install.js';
import { HOST_ORG } from '../programs/hosting.js';
import { LOOPBACK, post } from '../programs/http.js';
import type { ServiceSettings } from '../programs/restate-service.js';
import { caseInput, type Org, ORGS } from '../programs/workload.js';
import { choosePorts, persist, PRODUCTION, untilListening } from './startup.js';

const PACKAGES = ['@restatedev/restate-server@1.8.1', '@restatedev/restate-sdk@1.17.2'];
const SERVER = `@restatedev/restate-server-linux-${process.arch}/bin/restate-server`;
const VARIABLES = { ...PRODUCTION, RESTATE_LOGGING: 'WARN' };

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
      const ports = await choosePorts([...ORGS, 'fabric', 'admin', 'ingress']);
      const durable = mode === 'rpc' ? [...ORGS] : [HOST_ORG];
      writeFileSync(join(rig.folder, 'restate.toml'), configuration(ports));
      rig.start(server, ['--no-logo', '--config-file', 'restate.toml'], VARIABLES);
      for (const org of ORGS) {
        const settings: ServiceSettings = { org, workload, ports, durable, home };
        rig.start(node, [rig.program('restate-service'), JSON.stringify(settings)], VARIABLES);
      }

      const [admin, ingress] = [{ port: ports.admin }, { port: ports.ingress }];
      for (const org of ORGS) await untilListening(rig.signal, ports[org]);
      for (const org of durable) {
        const uri = `http://${LOOPBACK}:${ports[org]}`;
        await persist(rig.signal, () => post(admin, '/deployments', { uri }));
      }
      const probe = { step: 0, parcel: caseInput(0) };
      await persist(rig.signal, () => post(ingress, `/${HOST_ORG}/step`, probe));
      return (input) => post(ingress, `/${HOST_ORG}/run`, input);
    },
  };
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
