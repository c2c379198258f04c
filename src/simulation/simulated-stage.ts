import { TuttiError } from '../api/errors.js';
import type { ChangeReport } from '../api/operations.js';
import type { Completion, CompletionAnswer, Fields } from '../api/types.js';
import { detailOf, statusOf } from '../choreography/views.js';
import type { Compiled } from '../partition/compile.js';
import type { Sight, Stage, StagedItem } from './stage.js';
import { World, type WorldOptions } from './world.js';

/** So long that no scenario outlasts it. */
const LEASE_MS = 100 * 365 * 86_400_000;

/** A case in a simulated world, with every role at an organization of its own. */
export class SimulatedStage implements Stage {
  readonly world: World;
  caseId = '';
  /** The report of the latest rollback or migration. */
  lastChange?: ChangeReport;
  readonly #initiator: string;
  /** The last thing heard of each work item. */
  readonly #news = new Map<string, string>();

  constructor(
    private readonly compiled: Compiled,
    options: Omit<WorldOptions, 'orgs' | 'observe'> = {},
  ) {
    const { schema, initiator } = compiled.layout;
    this.#initiator = initiator;
    this.world = new World({
      ...options,
      orgs: schema.roles,
      observe: (notice) => {
        if (notice.kind === 'granted') this.#news.set(notice.item.id, notice.kind);
        else if (notice.kind === 'changed') this.lastChange = notice.report;
        else if ('id' in notice) this.#news.set(notice.id, notice.kind);
      },
    });
    this.world.deploy(compiled);
  }

  start(input: Fields | undefined): void {
    const start = { kind: 'start', schema: this.compiled.name, input } as const;
    this.caseId = this.world.call(this.#initiator, start)?.id ?? '';
  }

  look(): Sight {
    this.world.settle();
    const { peers } = this.world;
    const home = this.world.peer(this.#initiator).inspect(this.caseId);
    const incidents = peers.flatMap((peer) => {
      const data = peer.inspect(this.caseId);
      const all = data ? detailOf(data).incidents : [];
      return all.filter(({ org }) => org === peer.org);
    });
    return {
      ...(home ? statusOf(home) : { id: this.caseId, status: 'running' }),
      offers: peers.flatMap((peer) => peer.offers().map((item) => ({ ...item, org: peer.org }))),
      incidents: incidents.map(({ org, task, message }) => `${task ?? org}: ${message}`),
    };
  }

  claim(items: StagedItem[]): StagedItem[] {
    for (const { id, org } of items)
      this.world.peer(org).submit({ kind: 'claim', id, leaseMs: LEASE_MS });
    this.world.settle();
    return items.filter(({ id }) => this.#news.get(id) === 'granted');
  }

  complete({ id, org }: StagedItem, completion: Completion): CompletionAnswer {
    const ticket = this.world
      .peer(org)
      .submit({ kind: 'complete', id, completion, byHandler: false });
    this.world.settle();
    if (ticket.answer instanceof TuttiError)
      return { id, ok: false, error: ticket.answer.toJSON() };
    return { id, ok: this.#news.get(id) === 'accepted' };
  }

  cancel(): void {
    this.world.call(this.#initiator, { kind: 'cancel', id: this.caseId });
  }

  sleep(ms: number): void {
    this.world.sleep(ms);
  }
}
