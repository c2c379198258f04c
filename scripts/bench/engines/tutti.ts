/**
 * Three daemons with default settings.
 *
 * - `handlers`: the work is done in the daemons.
 * - `workers`: three more processes claim and complete it over HTTP.
 */
import { readFileSync } from 'node:fs';
import type { CaseStatus } from '../../../src/api/types.js';
import { LocalCluster, type Member } from '../../../src/cli/local-cluster.js';
import { apiAccess } from '../../../src/node/directory/api-address.js';
import type { Engine } from '../engine.js';
import { type Endpoint, post } from '../programs/http.js';
import type { WorkerSettings } from '../programs/tutti-worker.js';
import { ORGS } from '../programs/workload.js';

const WAIT_MS = 60_000;

export const tutti: Engine = {
  name: 'tutti',
  modes: ['handlers', 'workers'],

  async launch(rig, workload, mode) {
    const cluster = await LocalCluster.create([...ORGS]);
    rig.defer(() => cluster.destroy());
    const { members } = cluster;
    if (mode === 'handlers') {
      for (const member of members) member.handlers = rig.program('tutti-handlers');
    }
    await cluster.start();
    rig.pids.push(...members.flatMap(({ pid }) => pid ?? []));
    const source = readFileSync(new URL(`../${workload}.yaml`, import.meta.url), 'utf8');
    await cluster.publish(ORGS[0], source);

    if (mode === 'workers') {
      for (const member of members) {
        const settings: WorkerSettings = { org: member.org, daemon: endpointOf(member) };
        rig.start(process.execPath, [rig.program('tutti-worker'), JSON.stringify(settings)]);
      }
    }

    const initiator = endpointOf(cluster.member(ORGS[0]));
    return async (value) => {
      const request = { schema: workload, input: { value }, waitMs: WAIT_MS };
      const { id, status, output } = await post<CaseStatus>(initiator, '/v1/cases', request);
      if (status !== 'completed') throw new Error(`Case ${id} is ${status}, not completed.`);
      return output?.result;
    };
  },
};

export function endpointOf({ dir }: Member): Endpoint {
  const { url, token } = apiAccess(dir);
  return { port: Number(new URL(url).port), token };
}
