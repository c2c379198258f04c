/** Runs a case with nobody's help: made-up data, and chance to choose what happens next. */
import assert from 'node:assert/strict';
import { Work } from '#proto';
import type { Fields, IncidentView, Status } from '../api/types.js';
import type { CaseData } from '../choreography/case/data.js';
import { unqualify } from '../choreography/case/ids.js';
import { detailOf, statusOf, workItem } from '../choreography/views.js';
import type { Compiled } from '../partition/compile.js';
import { Numbering } from '../partition/cut/numbering.js';
import type { NetLayout } from '../partition/layout.js';
import { elementSchema } from '../schema/field-types.js';
import type { Faults } from './faults.js';
import { RecordingWorld, type RunEvent } from './free-run-record.js';
import { type Hint, hintsFor } from './made-up-hints.js';
import { ValueMaker } from './made-up-values.js';
import { Random } from './random.js';
import type { SimulatedPeer } from './simulated-peer.js';

/** That everyone waits for the next timer, though there is work on offer. */
const DAWDLING = 0.3;
/** No time passes while work is in hand, so any lease will do. */
const LEASE_MS = 60_000;

export interface FreeRunOptions {
  seed: number;
  /** Pieces of work and waits for a timer. */
  maxSteps: number;
  faults?: Faults;
  /** Fields that it lacks are made up. */
  input?: Fields;
}

export interface FreeRun {
  ending: Exclude<Status, 'running'> | 'incident' | 'step-limit';
  steps: number;
  output?: Fields;
  incidents: IncidentView[];
  events: RunEvent[];
}

export function runFreely(compiled: Compiled, options: FreeRunOptions): FreeRun {
  const player = new FreePlayer(compiled, options);
  let steps = 0;
  for (; steps < options.maxSteps && player.canGoOn(); steps++) player.step();
  return { steps, ...player.outcome() };
}

class FreePlayer {
  readonly #world: RecordingWorld;
  /** Apart from the world's, so that faults do not use up the numbers that choose data. */
  readonly #random: Random;
  readonly #values: ValueMaker;
  readonly #hints: Map<string, Hint>;
  readonly #caseId: string;
  /** By work id. */
  readonly #inputs = new Map<string | undefined, Fields>();

  constructor(
    private readonly compiled: Compiled,
    { seed, faults, input = {} }: FreeRunOptions,
  ) {
    const { schema, initiator, root } = compiled.layout;
    this.#world = new RecordingWorld({ orgs: schema.roles, seed, faults });
    this.#random = new Random(seed);
    this.#values = new ValueMaker(this.#random);
    this.#hints = hintsFor(schema);
    this.#world.deploy(compiled);

    const missing = schema.input.filter((field) => !Object.hasOwn(input, field));
    const start = { schema: compiled.name, input: { ...this.#makeUp(missing, root), ...input } };
    this.#caseId = this.#world.call(initiator, { kind: 'start', ...start })?.id ?? '';
    this.#world.settle();
  }

  canGoOn(): boolean {
    if (this.#hasIncident()) return false;
    if (this.#offers().length > 0 || this.#nextTimer() < Infinity) return true;
    // Tokens that can never move are reported only after a delay.
    this.#world.sleep(Infinity);
    return false;
  }

  step(): void {
    const offers = this.#offers();
    const mayWait = offers.length === 0 || this.#random.chance(DAWDLING);
    const dueAt = mayWait ? this.#nextTimer() : Infinity;
    if (dueAt < Infinity) this.#world.sleep(dueAt - this.#world.time.wall);
    else this.#perform(this.#random.pick(offers));
  }

  outcome(): Omit<FreeRun, 'steps'> {
    const isCutShort = this.canGoOn();
    const { status, output } = statusOf(
      this.#inspect(this.#world.peer(this.compiled.layout.initiator)),
    );
    const incidents = this.#world.peers.flatMap((peer) => {
      const data = peer.inspect(this.#caseId);
      return data ? detailOf(data).incidents.filter(({ org }) => org === peer.org) : [];
    });
    assert(status !== 'running' || isCutShort || incidents.length > 0, 'the case has stalled');
    const ending = status !== 'running' ? status : isCutShort ? 'step-limit' : 'incident';
    const events = this.#world
      .events(this.#caseId)
      .map((event) => ({ ...event, input: this.#inputs.get(event.work) }));
    return { ending, output, incidents, events };
  }

  #perform({ peer, id }: { peer: SimulatedPeer; id: string }): void {
    const data = this.#inspect(peer);
    const work = data.state.work.get(unqualify(id).id);
    assert(work);
    const numbers = new Numbering(this.compiled.names);
    const site = this.compiled.layout.sites.find((each) => numbers.task(each) === work.task);
    // An undo task has no site, and writes nothing.
    const completion = { id, output: site && this.#makeUp(site.task.writes, site.net) };
    this.#inputs.set(id, workItem(data, work).input);
    // With everything else at rest, no claim can lose.
    this.#world.call(peer.org, { kind: 'claim', id, leaseMs: LEASE_MS });
    this.#world.settle();
    this.#world.call(peer.org, { kind: 'complete', id, completion, byHandler: false });
    this.#world.settle();
  }

  /** Inside an instance, a collected field stands for one element of its list. */
  #makeUp(fields: string[], net: NetLayout): Fields {
    const entries = fields.map((field) => {
      const depth = net.depthOf(field);
      const type = elementSchema(this.compiled.layout.schema.data.get(field) ?? true, depth);
      const hint = elementHint(this.#hints.get(field), depth);
      return [field, this.#values.make(field, type, hint)] as const;
    });
    return Object.fromEntries(entries);
  }

  #offers(): { peer: SimulatedPeer; id: string }[] {
    return this.#world.peers.flatMap((peer) => peer.disk.offers().map(({ id }) => ({ peer, id })));
  }

  #nextTimer(): number {
    return this.#world.peers
      .filter(({ disk }) => disk.nextDue < Infinity)
      .flatMap((peer) => peer.inspect(this.#caseId)?.state.work.all() ?? [])
      .filter(({ state }) => state === Work.State.TIMING)
      .reduce((soonest, { dueAt }) => Math.min(soonest, dueAt ?? Infinity), Infinity);
  }

  #hasIncident(): boolean {
    return this.#world.peers.some(({ disk }) => (disk.cases.get(this.#caseId)?.incidents ?? 0) > 0);
  }

  #inspect(peer: SimulatedPeer): CaseData {
    const data = peer.inspect(this.#caseId);
    assert(data);
    return data;
  }
}

/** Expressions inside an instance speak of the element, and those outside of the list. */
function elementHint(hint: Hint | undefined, depth: number): Hint | undefined {
  const isOfList = hint?.kind === 'array' || hint?.sizes !== undefined;
  return depth > 0 && isOfList ? elementHint(hint.item, depth - 1) : hint;
}
