/**
 * Temporal's development server on a SQLite file, and three workers with a task queue each.
 * This is not what a production cluster can do.
 *
 * - `tuned`: a write-ahead log that is synced at every commit, and the settings below.
 * - `stock`: the server's defaults.
 */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Rival } from '../engine.js';
import { installNode, installPackages, installProgram, nodeForRivals } from '../install.js';
import { HOST_ORG } from '../programs/hosting.js';
import { LOOPBACK, post } from '../programs/http.js';
import type { BundlerSettings } from '../programs/temporal-bundler.js';
import type { WorkerSettings } from '../programs/temporal-worker.js';
import { ORGS } from '../programs/workload.js';
import type { Rig } from '../rig.js';
import { choosePorts, PRODUCTION, untilListening } from './startup.js';

const PACKAGES = ['client', 'worker', 'workflow'].map((name) => `@temporalio/${name}@1.28.0`);
const FLAGS = [
  '--headless',
  `--ip=${LOOPBACK}`,
  '--db-filename=temporal.db',
  '--disable-config-file',
  '--disable-config-env',
  '--dynamic-config-value=frontend.enableServerVersionCheck=false',
];
const TUNING = [
  '--sqlite-pragma=journal_mode=WAL',
  '--sqlite-pragma=synchronous=FULL',
  '--dynamic-config-value=matching.numTaskqueueReadPartitions=1',
  '--dynamic-config-value=matching.numTaskqueueWritePartitions=1',
  '--dynamic-config-value=history.transferProcessorMaxPollRPS=10000',
];

export function temporal(peers: string): Rival {
  const home = join(peers, 'temporal');
  const cli = join(home, 'cli', 'bin', 'temporal');
  const node = nodeForRivals(peers);
  return {
    name: 'temporal',
    modes: ['tuned', 'stock'],
    maxInFlight: { stock: 64 },

    install() {
      installNode(peers);
      installPackages(home, PACKAGES);
      installProgram(cli, 'temporalio-cli=1.7.0');
    },

    isInstalled: () => [node, cli, join(home, 'node_modules', '@temporalio')].every(existsSync),

    async launch(rig, workload, mode) {
      const bundle = join(rig.folder, 'temporal-bundle.js');
      const bundling: BundlerSettings = { source: rig.program('temporal-workflow'), bundle, home };
      rig.prepare(node, [rig.program('temporal-bundler'), JSON.stringify(bundling)]);

      const ports = await choosePorts([...ORGS, 'server']);
      await startServer(rig, cli, ports.server, mode === 'tuned');
      for (const org of ORGS) {
        const settings: WorkerSettings = { org, workload, ports, bundle, home };
        rig.start(node, [rig.program('temporal-worker'), JSON.stringify(settings)], PRODUCTION);
      }
      for (const org of ORGS) await untilListening(rig.signal, ports[org]);
      return (input) => post({ port: ports[HOST_ORG] }, '/case', input);
    },
  };
}

async function startServer(rig: Rig, cli: string, port: number, isTuned: boolean): Promise<void> {
  const flags = [`--port=${port}`, ...FLAGS, ...(isTuned ? TUNING : [])];
  rig.start(cli, ['server', 'start-dev', ...flags], {
    ...PRODUCTION,
    TEMPORAL_VERSION_CHECK_DISABLED: '1',
    GOGC: isTuned ? '400' : '100',
  });
  await untilListening(rig.signal, port);
}
