/** The workers and handlers of all organizations. */
import type { ClaimedItem, Completion } from '../../../src/api/types.js';
import { unqualify } from '../../../src/choreography/case/ids.js';
import type { MadeUpData } from '../driver/made-up-data.js';
import type { Site } from './site.js';

const LEASES_MS = [300, 1500, 60_000];

export class Crew {
  /** The chance of a fault, and that of a business error. */
  clumsiness = 0;

  constructor(
    private readonly site: Site,
    private readonly dataFor: (org: string) => MadeUpData,
    handled: string[],
  ) {
    for (const task of handled) {
      site.handlers.set(task, (item, org) => {
        site.chronicle.noteGrant(item);
        if (site.random.chance(this.clumsiness)) throw new Error('it broke');
        return this.#resultOf(org, item);
      });
    }
  }

  /** All the claims and reports that could be made now, for tasks whose names begin so. */
  choices(prefix = ''): (() => void)[] {
    const { site } = this;
    const claims = site.peers.flatMap(({ org, disk }) =>
      disk
        .offers()
        .filter(({ task }) => task?.startsWith(prefix))
        .map(({ id }) => () => {
          site.submit(org, { kind: 'claim', id, leaseMs: site.random.pick(LEASES_MS) });
        }),
    );
    return [
      ...claims,
      ...site.held
        .filter(({ item }) => item.task.startsWith(prefix))
        .map((held) => () => this.#report(held)),
    ];
  }

  #report(held: Site['held'][number]): void {
    const { site, clumsiness } = this;
    const { org, item } = held;
    const { id } = item;
    site.held.splice(site.held.indexOf(held), 1);
    if (site.random.chance(clumsiness / 2)) return;
    if (site.random.chance(clumsiness)) {
      site.submit(org, { kind: 'fault', id, attempt: item.attempt, message: 'it broke' });
    } else {
      const completion = { id, ...this.#resultOf(org, item) };
      site.submit(org, { kind: 'complete', id, completion, byHandler: false });
    }
  }

  #resultOf(org: string, { id, task, undoes }: ClaimedItem): Omit<Completion, 'id'> {
    if (this.site.random.chance(this.clumsiness)) return { error: { code: 'NO' } };
    if (undoes) return {};
    const result = this.dataFor(org).result(task);
    this.site.chronicle.storyOf(unqualify(id).id).output = result.output;
    return result;
  }
}
