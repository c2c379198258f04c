/** One account of a case, put together from the histories of all its organizations. */
import { Entry, Work } from '#proto';
import type { Fields, HistoryEvent } from '../api/types.js';
import { qualify } from '../choreography/case/ids.js';
import type { SimulatedPeer } from './simulated-peer.js';
import { World } from './world.js';

export interface RunEvent extends HistoryEvent {
  org: string;
  /** What the work was given, if someone did it. */
  input?: Fields;
}

/** Offers, claims and arrivals would only repeat what these say. */
const TOLD = new Set(['started', 'completed', 'handed-off', 'withdrawn', 'overdue']);

/** A world that notes the order of its peers' commits, which their own histories cannot give. */
export class RecordingWorld extends World {
  readonly #commits: { peer: SimulatedPeer; bytes: Uint8Array }[] = [];
  readonly #noted = new Map<SimulatedPeer, number>();

  override tick(): boolean {
    const happened = super.tick();
    for (const peer of this.peers) {
      const [journal = []] = peer.disk.journals.values();
      for (const bytes of journal.slice(this.#noted.get(peer) ?? 0))
        this.#commits.push({ peer, bytes });
      this.#noted.set(peer, journal.length);
    }
    return happened;
  }

  /** The events of the world's only case. */
  events(caseId: string): RunEvent[] {
    const histories = new Map(this.peers.map((peer) => [peer, peer.history(caseId)]));
    // A remote manager hands off before the doer hears that its result counts. A reader expects the
    // completion first, so a slot is kept for it under the work's id.
    const slots = new Map<unknown, RunEvent | undefined>();
    for (const { peer, bytes } of this.#commits) {
      const { events, work } = Entry.decode(bytes);
      for (const event of histories.get(peer)?.splice(0, events.length) ?? []) {
        if (TOLD.has(event.event))
          slots.set(event.event === 'completed' ? event.work : event, { org: peer.org, ...event });
      }
      for (const { id, state } of work) {
        if (state === Work.State.REPORTED) slots.set(qualify(caseId, id), undefined);
      }
    }
    return [...slots.values()].filter((event) => event !== undefined);
  }
}
