import { messageOf, TuttiError } from '../api/errors.js';
import { unknownCase } from '../choreography/case-turn.js';
import type { CaseData } from '../choreography/case/data.js';
import { CaseState } from '../choreography/case/state.js';
import { journalUntil } from '../choreography/views.js';
import type { Store } from './store/store.js';
import type { TurnLoop } from './turn-loop.js';

export interface StoredCase extends CaseData {
  journal: Uint8Array[];
  isShelved: boolean;
}

/** Reads cases as they are on disk, apart from the turn loop's own copies. */
export class CaseReader {
  constructor(
    private readonly loop: TurnLoop,
    private readonly store: Store,
  ) {}

  async resolve(reference: string): Promise<string> {
    const id = await this.find(reference);
    if (id === undefined) throw unknownCase(reference);
    return id;
  }

  /** Partners choose keys too, so an organization's own case comes first. */
  async find(reference: string): Promise<string | undefined> {
    const rows = await this.store.find(reference);
    const own = rows.filter((row) => row.own);
    const [first, ...others] = own.length > 0 ? own : rows;
    if (others.length === 0) return first?.id;
    const choices = rows.map(({ id, schema }) => `${id} (${schema})`).join(', ');
    throw new TuttiError('ambiguous', `Several cases have that key. Use an id: ${choices}.`);
  }

  /** With `at`, as it was recorded at that time. */
  async load(id: string, at?: number): Promise<StoredCase> {
    const { cases } = await this.store.load({ cases: [id], keys: [], outbox: [] });
    const { journal: whole = [], shelved } = cases[0] ?? {};
    try {
      const journal = at === undefined ? whole : journalUntil(whole, at);
      if (journal.length === 0)
        throw new TuttiError('not_found', `Case ${id} had not come here by then.`);
      const state = new CaseState(id, journal);
      const plan = this.loop.peer.catalog.plan(state.header?.deployment ?? '');
      if (!plan) throw new Error('its schema is missing');
      return { state, plan, journal, isShelved: shelved !== undefined };
    } catch (error) {
      if (error instanceof TuttiError) throw error;
      throw new TuttiError('internal', `Case ${id} is damaged in the store: ${messageOf(error)}`);
    }
  }

  /** For lists, in which a damaged case is left out. */
  async loadEach(ids: Iterable<string>): Promise<Map<string, StoredCase | undefined>> {
    const cases = new Map<string, StoredCase | undefined>();
    for (const id of new Set(ids)) cases.set(id, await this.load(id).catch(() => undefined));
    return cases;
  }
}
