/** Plays one case amid trouble and interference, brings it to an end, and judges it by invariants. */
import assert from 'node:assert/strict';
import { leftovers } from '../driver/leftovers.js';
import { MadeUpData } from '../driver/made-up-data.js';
import type { Specimen } from '../generator/specimen.js';
import { FAULT_MIXES } from '../prove.js';
import { Crew } from './crew.js';
import { tasksOf } from './decorations.js';
import { checkLiveness } from './liveness.js';
import { Operator } from './operator.js';
import type { Settings } from './settings.js';
import { Site } from './site.js';
import { UndoAudit } from './undo-audit.js';

const PAUSES_MS = [100, 400, 1000, 2500];
/** A case that is still going after so many rounds of mending is in a loop, and gets cancelled. */
const ROUNDS_BEFORE_CANCELLING = 60;
const MOST_ROUNDS = 800;

export class RecoveryDriver {
  readonly site: Site;
  readonly #crew: Crew;
  readonly #operator: Operator;
  readonly #tasks: ReturnType<typeof tasksOf>;
  readonly #data: Map<string, MadeUpData>;
  #cutLink?: [string, string];

  /** The case starts on the first of the versions. */
  constructor(
    private readonly versions: Specimen[],
    settings: Settings,
    seed: number,
  ) {
    const site = (this.site = new Site(versions[0], settings, seed));
    this.#tasks = Object.assign({}, ...versions.map(({ source }) => tasksOf(source)));
    this.#data = new Map(
      versions.map(({ source, compiled }) => [
        compiled.version,
        new MadeUpData(source, site.random),
      ]),
    );
    const dataFor = (org: string) => this.#dataFor(org);
    this.#crew = new Crew(site, dataFor, settings.handled);
    this.#operator = new Operator(site, dataFor, this.#tasks, [...this.#data.keys()]);
  }

  /** Throws at a violation. Returns what the run has exercised. */
  play(): string[] {
    const { site } = this;
    this.#start();
    this.#interfere();
    const histories = site.peers.map((peer) => peer.history(site.caseId));
    this.#interfere();
    const hasEnded = this.#bringToEnd();
    site.peers.forEach((peer, index) => {
      const begins = peer.history(site.caseId).slice(0, histories[index].length);
      assert.deepEqual(begins, histories[index], `History: ${peer.org} has rewritten it`);
    });
    return [...site.chronicle.kinds, ...(hasEnded ? this.#judgeEnd() : ['deadlocked for good'])];
  }

  #start(): void {
    const { site } = this;
    const [{ compiled, bind, source }, ...later] = this.versions;
    site.deploy(compiled, bind);
    const start = {
      kind: 'start',
      schema: source.name,
      input: this.#dataFor(site.orgs[0]).input(),
    } as const;
    site.caseId = site.call(site.orgs[0], start)?.id ?? '';
    for (const version of later) site.deploy(version.compiled, bind);
    site.faults = site.random.pick(FAULT_MIXES);
    this.#crew.clumsiness = site.random.pick([0, 0.15, 0.35]);
  }

  #interfere(): void {
    const { site } = this;
    const { random } = site;
    const [meddling, changing] = [random.pick([0, 0.3, 0.8]), random.pick([0, 0.15, 0.4])];
    const [restfulness, mostTicks] = [random.pick([0, 0.2, 0.7]), random.pick([3, 10, 40])];
    for (let left = random.between(2, 25); left > 0 && site.isRunning(); left--) {
      for (const act of this.#crew.choices()) if (random.chance(0.5)) act();
      if (random.chance(meddling)) this.#operator.meddle();
      if (random.chance(0.1)) this.#operator.mend();
      if (random.chance(0.03)) this.#operator.act(random.pick(site.orgs), { kind: 'cancel' });
      if (random.chance(changing))
        this.#operator.act(site.orgs[0], this.#operator.randomChange(random.chance(0.85)));
      if (random.chance(0.2)) site.passTime(random.pick(PAUSES_MS));
      if (random.chance(0.1)) this.#cutAnotherLink();
      if (random.chance(changing / 4)) this.#checkDryRun();
      if (random.chance(restfulness)) this.#rest();
      else for (let ticks = random.between(0, mostTicks); ticks > 0 && site.tick();) ticks--;
    }
  }

  /** False for a net that has deadlocked by its own fault, too late to be cancelled. */
  #bringToEnd(): boolean {
    const { site } = this;
    this.#crew.clumsiness = 0;
    for (let round = 0; this.#rest(), site.isRunning(); round++) {
      assert(round < MOST_ROUNDS, 'Liveness: the case cannot be brought to an end');
      // Undos go first, or a task that waits for them would lose to its rivals for ever.
      const undos = this.#crew.choices('undo-');
      const choices = undos.length > 0 ? undos : this.#crew.choices();
      const incidents = site.details().flatMap((detail) => detail.incidents);
      const isDeadlocked = incidents.some(({ message }) => message.includes('can never fire'));
      const isCommitted = [...site.chronicle.cases.values()].some(
        ({ state }) => state.standing.committed,
      );
      if (isDeadlocked && isCommitted && round > ROUNDS_BEFORE_CANCELLING) return false;
      this.#operator.mend();
      // If all claimed at once, the same rival would win each time, and might never leave a cycle.
      for (const act of choices) if (round % 4 === 0 || site.random.chance(0.5)) act();
      if (isDeadlocked || round > ROUNDS_BEFORE_CANCELLING)
        this.#operator.act(site.orgs[0], { kind: 'cancel' });
      const nextDue = Math.min(...site.peers.map(({ disk }) => disk.nextDue));
      if (choices.length === 0 && nextDue < Infinity) site.passTime(nextDue - site.time.wall);
    }
    return true;
  }

  #judgeEnd(): string[] {
    const { site } = this;
    const details = site.details();
    const endings = new Set(details.map(({ status, code }) => `${status} ${code}`));
    assert(endings.size === 1, `Ending: it is ${[...endings].join(' and ')}`);
    const left = site.peers.flatMap((peer) =>
      leftovers(peer, site.caseId, peer.org === site.orgs[0]),
    );
    assert(left.length === 0, `Leftovers: ${left.join(', ')}`);
    const [{ status }] = details;
    return [`case ${status}`, ...new UndoAudit(site.chronicle, this.#tasks, status).check()];
  }

  #rest(): void {
    const { site } = this;
    this.#mendLink();
    site.settle();
    site.chronicle.lines.push('all is quiet');
    if (site.isRunning()) checkLiveness(site);
    if (!site.chronicle.kinds.has('migrated')) return;
    const versions = new Set(site.details().map(({ version }) => version));
    assert(versions.size === 1, 'Migration: the organizations are on different versions');
  }

  #checkDryRun(): void {
    const { site } = this;
    const offers = () =>
      site.peers.flatMap((peer) => peer.offers().map((it) => JSON.stringify(it)));
    this.#rest();
    if (site.chronicle.cases.get(site.orgs[0])?.state.procedures.size) return;
    const before = offers();
    this.#operator.act(site.orgs[0], this.#operator.randomChange(false));
    site.settle();
    assert.deepEqual(offers().sort(), before.sort(), 'Dry run: it has changed the offers');
    site.chronicle.kinds.add('dry run');
  }

  #cutAnotherLink(): void {
    const { site } = this;
    this.#mendLink();
    this.#cutLink = [site.random.pick(site.orgs), site.random.pick(site.orgs)];
    site.cut(...this.#cutLink);
  }

  #mendLink(): void {
    if (this.#cutLink) this.site.cut(...this.#cutLink, 0);
  }

  #dataFor(org: string): MadeUpData {
    const [first] = this.#data.values();
    return this.#data.get(this.site.chronicle.cases.get(org)?.plan.version ?? '') ?? first;
  }
}
