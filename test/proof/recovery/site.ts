/** A world with one case in it, which is watched after every turn. */
import assert from 'node:assert/strict';
import { Work } from '#proto';
import type { CaseDetail, ClaimedItem } from '../../../src/api/types.js';
import { unqualify } from '../../../src/choreography/case/ids.js';
import type { Notice } from '../../../src/choreography/notices.js';
import type { Input } from '../../../src/choreography/turn.js';
import { detailOf } from '../../../src/choreography/views.js';
import { World } from '../../../src/simulation/world.js';
import type { Specimen } from '../generator/specimen.js';
import { Chronicle } from './chronicle.js';
import { OWNER, type Settings } from './settings.js';

const IN_HAND = [Work.State.OFFERED, Work.State.CLAIMING, Work.State.LEASED];

export class Site extends World {
  readonly chronicle = new Chronicle();
  /** Work that workers were granted and have not reported, though it may be withdrawn by now. */
  readonly held: { org: string; item: ClaimedItem }[] = [];
  caseId = '';

  constructor(
    private readonly specimen: Specimen,
    private readonly settings: Settings,
    seed: number,
  ) {
    super({
      orgs: [...new Set(Object.values(specimen.bind))],
      seed,
      resources: settings.resources,
      policy: (_, task = '') => ({ owner: OWNER, ...settings.policies[task] }),
    });
  }

  /** Refusals are not looked at: an action may always come too late. */
  submit(org: string, input: Input): void {
    this.chronicle.lines.push(`${org} ${JSON.stringify(input).replaceAll(this.caseId, '')}`);
    this.peer(org).submit(input);
  }

  passTime(ms: number): void {
    this.chronicle.lines.push(`${ms} ms pass`);
    this.time.wall += ms;
  }

  /** The case as `tutti status` shows it, at each organization that knows it. */
  details(): (CaseDetail & { org: string })[] {
    return [...this.chronicle.cases].map(([org, data]) => ({ ...detailOf(data), org }));
  }

  isRunning(): boolean {
    return this.peers.some(({ disk }) => disk.cases.get(this.caseId)?.status === 'running');
  }

  override tick(): boolean {
    const hasMoved = super.tick();
    for (const peer of this.peers) if (this.chronicle.catchUp(peer)) this.#checkCapacity(peer.org);
    return hasMoved;
  }

  override observe(notice: Notice, org: string): void {
    super.observe(notice, org);
    if (notice.kind === 'granted') {
      this.chronicle.noteGrant(notice.item);
      if (!notice.toHandler) this.held.push({ org, item: notice.item });
    } else if (notice.kind === 'withdrawn') {
      this.chronicle.storyOf(unqualify(notice.id).id).wasRefused = true;
    } else if (notice.kind === 'warning') {
      assert.doesNotMatch(notice.message, /refused/i, `${org} warns: ${notice.message}`);
      // A migration may leave tokens that make no sense together.
      const isSound = !this.specimen.canDeadlock && !this.chronicle.kinds.has('migrated');
      assert(!isSound || !/can never fire/.test(notice.message), 'Liveness: a sound net is stuck');
    }
  }

  #checkCapacity(org: string): void {
    const { state, plan } = this.chronicle.cases.get(org);
    const needs = state.work.all().flatMap((work) => {
      const task = plan.task(work.task);
      const isForWorker = task.work && !work.intervention && work.error === null;
      const isInHand = isForWorker && IN_HAND.includes(work.state);
      return isInHand ? (this.settings.policies[task.name].needs ?? []) : [];
    });
    for (const [resource, capacity] of Object.entries(this.settings.resources)) {
      const used = needs.filter((need) => need === resource).length;
      assert(used <= capacity, `Capacity: ${org} uses ${used} of ${capacity} ${resource}s`);
    }
  }
}
