/**
 * DBOS on one PostgreSQL. The first organization hosts each case.
 *
 * - `http`: partners' steps are plain HTTP calls, checkpointed by the first organization alone.
 * - `queues`: partners' steps are child workflows on their queues, in the shared database.
 * - `single`: one process does every step, so no work passes between organizations.
 */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Rival, Submit } from '../engine.js';
import { installNode, installPackages, installProgram, nodeForRivals } from '../install.js';
import type { AppSettings, CaseRequest } from '../programs/dbos-app.js';
import { post } from '../programs/http.js';
import { HOST_ORG } from '../programs/hosting.js';
import { ORGS } from '../programs/workload.js';
import { startPostgres } from './postgres.js';
import { choosePorts, PRODUCTION, untilListening } from './startup.js';

const SDK = '@dbos-inc/dbos-sdk';
const RESULT_POLL_MS = { alone: 2, underLoad: 200 };

export function dbos(peers: string): Rival {
  const home = join(peers, 'dbos');
  const postgres = join(home, 'postgresql', 'bin', 'postgres');
  const node = nodeForRivals(peers);
  return {
    name: 'dbos',
    modes: ['http', 'queues', 'single'],

    install() {
      installNode(peers);
      installPackages(home, [`${SDK}@5.3.0`]);
      installProgram(postgres, 'postgresql=15');
    },

    isInstalled: () => [node, postgres, join(home, 'node_modules', SDK)].every(existsSync),

    async launch(rig, workload, mode) {
      const ports = await choosePorts([...ORGS, 'postgres']);
      const database = await startPostgres(rig, postgres, ports.postgres);
      // In turn, because the first creates the tables.
      for (const org of mode === 'single' ? [HOST_ORG] : ORGS) {
        const settings: AppSettings = { org, workload, mode, ports, database, home };
        rig.start(node, [rig.program('dbos-app'), JSON.stringify(settings)], PRODUCTION);
        await untilListening(rig.signal, ports[org]);
      }
      return submitTo(ports[HOST_ORG]);
    },
  };
}

/** DBOS polls for a child's result. Each case gets the interval that is best for it. */
function submitTo(port: number): Submit {
  let inFlight = 0;
  return (input) => {
    const pollMs = ++inFlight === 1 ? RESULT_POLL_MS.alone : RESULT_POLL_MS.underLoad;
    const request: CaseRequest = { input, pollMs };
    return post({ port }, '/case', request).finally(() => inFlight--);
  };
}
