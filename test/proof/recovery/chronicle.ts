/** What all organizations have stored of one case, in the order in which they stored it. */
import { Entry, Event, type Firing } from '#proto';
import type { CaseData } from '../../../src/choreography/case/data.js';
import { unqualify } from '../../../src/choreography/case/ids.js';
import type { Scope } from '../../../src/choreography/case/scope.js';
import type { WorkItem } from '../../../src/api/types.js';
import type { SimulatedPeer } from '../../../src/simulation/simulated-peer.js';

/** The life of one piece of work. */
export class Story {
  task = '';
  scope?: Scope;
  /** For an undo, the work that it takes back. */
  undoes?: string;
  input?: WorkItem['input'];
  output?: WorkItem['input'];
  /** When it was first stored. */
  beganAt?: number;
  /** For a task with a threshold, the runs that counted. */
  kept: Scope[] = [];
  wasRefused = false;
  wasPerformed = false;
  readonly events: { kind: Event.Kind; moment: number }[] = [];

  constructor(readonly id: string) {}

  momentsOf(...kinds: Event.Kind[]): number[] {
    return this.events.filter(({ kind }) => kinds.includes(kind)).map(({ moment }) => moment);
  }

  has(...kinds: Event.Kind[]): boolean {
    return this.momentsOf(...kinds).length > 0;
  }
}

export class Chronicle {
  readonly stories = new Map<string, Story>();
  /** The starts of the root net's tasks, and whether all their tokens are in their past. */
  readonly firings = new Map<string, { firing: Firing; joinsAll: boolean }>();
  readonly lines: string[] = [];
  readonly kinds = new Set<string>();
  /** The case as it stands at each organization that knows it. */
  readonly cases = new Map<string, CaseData>();
  readonly #entriesRead = new Map<string, number>();
  #moment = 0;

  storyOf(id: string): Story {
    const story = this.stories.get(id) ?? new Story(id);
    this.stories.set(id, story);
    return story;
  }

  noteGrant({ id, task, input, undoes }: WorkItem): void {
    const story = Object.assign(this.storyOf(unqualify(id).id), { task });
    story.input ??= input;
    if (undoes) story.undoes = unqualify(undoes.id).id;
  }

  /** Says whether there was anything new. */
  catchUp(peer: SimulatedPeer): boolean {
    const { org, disk } = peer;
    const [[caseId, journal] = ['', []]] = disk.journals;
    const read = this.#entriesRead.get(org) ?? 0;
    if (read === journal.length) return false;
    this.#entriesRead.set(org, journal.length);
    // A turn stores one entry, and is followed by a call of this.
    const entry = Entry.decode(journal[read]);
    const data = entry.header ? peer.inspect(caseId) : this.cases.get(org);
    if (!data) return false;
    if (!entry.header) data.state.replay(entry);
    this.cases.set(org, data);
    this.#moment++;
    for (const event of entry.events) this.#noteEvent(org, event);
    for (const { id, scope, undoes } of entry.work)
      Object.assign(this.storyOf(id), { scope, undoes: undoes?.deed }).beganAt ??= this.#moment;
    for (const { id, brood } of entry.work) if (brood) this.storyOf(id).kept = brood.kept;
    for (const { id, scope } of entry.effects) this.storyOf(id).scope = scope;
    for (const firing of entry.firings) {
      const transition = data.plan.transitions.get(firing.task);
      const joinsAll = transition?.quorum === null && transition.clears.length === 0;
      this.firings.set(firing.id, { joinsAll, ...this.firings.get(firing.id), firing });
    }
    return true;
  }

  #noteEvent(org: string, { kind, task, work, detail, outcome }: Event): void {
    const name = Event.Kind[kind].toLowerCase();
    this.kinds.add(kind === Event.Kind.INTERVENED ? String(detail?.split(' ')[0]) : name);
    this.lines.push(`  ${[org, name, task, work, detail].filter(Boolean).join(' ')}`);
    if (work === null) return;
    const story = this.storyOf(work);
    story.task = task ?? story.task;
    story.beganAt ??= this.#moment;
    story.scope ??= outcome?.scope;
    story.events.push({ kind, moment: this.#moment });
  }
}
