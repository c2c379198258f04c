import { setTimeout as sleep } from 'node:timers/promises';
import { LocalCluster } from '../../../src/cli/local-cluster.js';
import type { Rig } from '../rig.js';

/** The organization that publishes every schema and starts every case. */
export const INITIATOR = 'a';

const POLL_MS = 50;

/** Starts daemons with default settings. They go with the rig, if not before. */
export async function launch(rig: Rig, orgs: readonly string[]): Promise<LocalCluster> {
  return startOn(rig, await LocalCluster.create([...orgs]));
}

/** Resolves once all are linked, so that no handshake is measured. */
export async function startOn(rig: Rig, cluster: LocalCluster): Promise<LocalCluster> {
  rig.defer(() => cluster.destroy());
  for (const member of cluster.members) member.handlers = rig.program('wide-handlers');
  await cluster.start();
  for (const { client } of cluster.members) {
    await until(async () => (await client.partners()).every(({ linked }) => linked));
  }
  return cluster;
}

export function pidsOf({ members }: LocalCluster): number[] {
  return members.flatMap(({ pid }) => pid ?? []);
}

/** Only the study's own time limit bounds the wait. */
export async function until(holds: () => Promise<boolean>): Promise<void> {
  while (!(await holds())) await sleep(POLL_MS);
}
