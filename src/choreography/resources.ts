import type { AgendaRow, Commit } from './turn.js';
import type { Workshop } from './workshop.js';

/**
 * Shares an organization's resources between its cases. Work gets all that it needs at once, and
 * in the order in which it asked. All of this follows from the agenda, so a restart loses nothing.
 */
export class Resources {
  readonly #queues = new Map<string, Set<string>>();
  readonly #holders = new Map<string, Set<string>>();
  readonly #needs = new Map<string, string[]>();
  #granted: string[] = [];

  constructor(
    private readonly workshop: Workshop,
    saved: AgendaRow[],
  ) {
    const inOrder = saved.toSorted((a, b) => (a.queuedAt ?? 0) - (b.queuedAt ?? 0));
    this.observe({ agenda: inOrder, offAgenda: [] });
  }

  get hasGrants(): boolean {
    return this.#granted.length > 0;
  }

  /** The work items that are to be told that they have their resources. */
  takeGrants(): string[] {
    return this.#granted.splice(0);
  }

  observe({ agenda, offAgenda }: Pick<Commit, 'agenda' | 'offAgenda'>): void {
    for (const { id, needs, queuedAt } of agenda) {
      if (needs === null) this.#forget(id);
      else if (queuedAt === null) this.#place(id, needs, this.#holders);
      else if (!this.#isQueued(id, needs) && !this.#granted.includes(id))
        this.#place(id, needs, this.#queues);
    }
    for (const id of offAgenda) this.#forget(id);
    while (this.#grantNext());
  }

  /** Only the head of all its queues may go, so large needs are not starved by small ones. */
  #grantNext(): boolean {
    for (const [id] of this.#queues.values()) {
      const needs = this.#needs.get(id ?? '');
      if (id === undefined || !needs?.every((resource) => this.#isFreeFor(resource, id))) continue;
      this.#place(id, needs, this.#holders);
      this.#granted.push(id);
      return true;
    }
    return false;
  }

  #isFreeFor(resource: string, id: string): boolean {
    const [head] = this.#queues.get(resource) ?? [];
    const capacity = this.workshop.capacityOf(resource);
    // What has been closed since is granted, for its work to find that it is denied.
    return head === id && (capacity === 0 || (this.#holders.get(resource)?.size ?? 0) < capacity);
  }

  #isQueued(id: string, [resource = '']: string[]): boolean {
    return this.#queues.get(resource)?.has(id) === true;
  }

  #place(id: string, needs: string[], lists: Map<string, Set<string>>): void {
    this.#forget(id);
    this.#needs.set(id, needs);
    for (const resource of needs)
      lists.set(resource, (lists.get(resource) ?? new Set<string>()).add(id));
  }

  #forget(id: string): void {
    if (this.#needs.size === 0) return;
    for (const resource of this.#needs.get(id) ?? []) {
      this.#queues.get(resource)?.delete(id);
      this.#holders.get(resource)?.delete(id);
    }
    this.#needs.delete(id);
  }
}
