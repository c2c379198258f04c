/** The operators of all organizations. They see what `tutti status` shows. */
import type { Action, Change } from '../../../src/api/operations.js';
import { unqualify } from '../../../src/choreography/case/ids.js';
import type { TaskSource } from '../../../src/schema/normalize.js';
import type { MadeUpData } from '../driver/made-up-data.js';
import { branchesOf } from '../game/net.js';
import { NOTES } from '../generator/fields.js';
import { AGENTS, OWNER } from './settings.js';
import type { Site } from './site.js';

export class Operator {
  #corrections = 0;

  constructor(
    private readonly site: Site,
    private readonly dataFor: (org: string) => MadeUpData,
    private readonly tasks: Record<string, TaskSource>,
    private readonly versions: string[],
  ) {}

  act(org: string, action: Action | Change): void {
    this.site.submit(org, { ...action, id: this.site.caseId, as: OWNER });
  }

  /** Does anything at all, whether or not it is called for. */
  meddle(): void {
    const { random } = this.site;
    const { org, work } = random.pick(this.site.details());
    const agent = random.pick(AGENTS);
    if (random.chance(0.05))
      return this.site.submit(org, { kind: 'presence', agent, away: random.chance(0.7) });
    const onCase: Action[] = [
      { kind: random.pick(['suspend', 'resume', 'resume']) },
      { kind: 'retry' },
      { kind: 'correct', field: random.pick(NOTES), value: -++this.#corrections },
    ];
    if (work.length === 0 || random.chance(0.35)) return this.act(org, random.pick(onCase));
    const item = random.pick(work);
    const task = item.id;
    random.pick([
      () => this.act(org, { kind: random.pick(['suspend', 'resume']), task }),
      () => this.act(org, { kind: 'reassign', task, to: agent }),
      () => this.act(org, { kind: 'skip', task }),
      () => this.#perform(org, item),
      () => this.#move(org, item),
    ])();
  }

  randomChange(apply: boolean): Change {
    const { random, chronicle } = this.site;
    if (random.chance(0.45)) return { kind: 'migrate', version: random.pick(this.versions), apply };
    const begun = [...chronicle.stories.values()].filter(({ scope }) => !scope);
    const to = random.pick(begun)?.task ?? '';
    return { kind: 'rollback', to, apply, force: random.chance(0.9) };
  }

  /** Resumes all that is suspended, and tries one of the remedies on each incident. */
  mend(): void {
    const { random } = this.site;
    for (const { org, work, incidents, suspended } of this.site.details()) {
      if (suspended) this.act(org, { kind: 'resume' });
      if (incidents.length > 0) this.act(org, { kind: 'dismiss' });
      for (const item of work) {
        const task = item.id;
        if (item.state === 'suspended' || item.state === 'incident')
          this.act(org, { kind: 'resume', task });
        if (item.state !== 'incident') continue;
        random.pick([
          () => this.act(org, { kind: 'retry', task }),
          () => this.act(org, { kind: 'skip', task }),
          () => this.#perform(org, item),
          () => this.#move(org, item),
        ])();
      }
    }
  }

  #perform(org: string, { id, task }): void {
    this.site.chronicle.storyOf(unqualify(id).id).wasPerformed = true;
    this.act(org, { kind: 'perform', task: id, output: this.dataFor(org).result(task).output });
  }

  #move(org: string, { id, task }): void {
    const { random } = this.site;
    const after = (name: string): string[] => {
      const source = this.tasks[name] ?? {};
      return [
        ...branchesOf(source).map(({ to }) => to),
        ...Object.values(source.errors ?? {}).flat(),
      ];
    };
    const near = after(task);
    const to = random.pick([...near, ...near, ...near.flatMap(after)]);
    if (to) this.act(org, { kind: 'move', task: id, to });
  }
}
