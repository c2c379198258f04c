import type { LaneState } from './lane.js';
import { Link } from './link.js';

/** The channels to all partners. A turn attends only to those on which something is happening. */
export class Links {
  readonly #all = new Map<string, Link>();
  readonly #stirring = new Set<Link>();
  #partners = new Set<string>();

  constructor(
    private readonly epoch: string,
    private readonly saved: LaneState[],
  ) {}

  /** Frames for an organization whose card is missing just now wait in the outbox. */
  setPartners(orgs: Iterable<string>): void {
    this.#partners = new Set(orgs);
    for (const org of this.#partners) this.stir(org);
  }

  /** To look at. */
  to(org: string): Link {
    let link = this.#all.get(org);
    if (!link) {
      const saved = this.saved.filter(({ partner }) => partner === org);
      this.#all.set(org, (link = new Link(org, this.epoch, saved)));
    }
    return link;
  }

  /** To change. */
  stir(org: string): Link {
    const link = this.to(org);
    this.#stirring.add(link);
    return link;
  }

  /** Those of partners that may have something to do. */
  active(): Link[] {
    return [...this.#stirring].filter(({ partner }) => this.#partners.has(partner));
  }

  seal(commit: Parameters<Link['seal']>[0]): void {
    for (const link of this.#stirring) link.seal(commit);
  }

  /** At the end of a turn. */
  rest(): void {
    for (const link of this.#stirring) if (link.isAtRest) this.#stirring.delete(link);
  }

  lanes(): LaneState[] {
    return [...this.#all.values()].flatMap((link) => link.lanes());
  }
}
