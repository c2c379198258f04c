import { ROOT } from '../../../src/choreography/case/scope.js';
import { statusName } from '../../../src/choreography/views.js';
import type { SimulatedPeer } from '../../../src/simulation/simulated-peer.js';

/** What an organization still has of a case that has ended, and should not. */
export function leftovers(peer: SimulatedPeer, caseId: string, isInitiator: boolean): string[] {
  const { agenda, shelf } = peer.disk;
  const state = peer.inspect(caseId)?.state;
  const links = peer.live?.partnerViews() ?? [];
  const counts = {
    'agenda rows': agenda.size,
    'shelved cases': shelf.size,
    'unacknowledged batches': links.reduce((sum, { backlog }) => sum + backlog, 0),
    'running cases': Number(state && statusName(state) === 'running'),
    runs: state?.runs.all().filter(({ id }) => !(isInitiator && id === ROOT)).length,
    regions: state?.regions.size,
    work: state?.work.size,
    halts: state?.halts.size,
    presences: state?.presences.size,
    incidents: state?.incidents.size,
    duties: state?.duties.size,
    rounds: state?.rounds.size,
    chores: state?.chores.size,
    procedures: state?.procedures.size,
  };
  return Object.entries(counts).flatMap(([what, count]) =>
    count ? `${peer.org}: ${count} ${what}` : [],
  );
}
