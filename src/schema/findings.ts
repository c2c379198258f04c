import { allFields } from './dataflow.js';
import type { Net, Schema } from './model.js';
import { type Path, type Problem, suggest } from './problem.js';

type Kind = 'role' | 'field' | 'net' | 'task' | 'place' | 'task or place';

const DECLARED_UNDER: Record<Kind, string> = {
  role: 'roles',
  field: 'data',
  net: 'nets',
  task: 'tasks',
  place: 'places',
  'task or place': 'tasks or places',
};

/** Collects the mistakes in one net, and knows the names that it may use. */
export class Findings {
  readonly #names: Record<Kind, Set<string>>;

  constructor(
    readonly schema: Schema,
    readonly net: Net,
    private readonly problems: Problem[],
  ) {
    const [tasks, places] = [namesOf(net.tasks), namesOf(net.places)];
    this.#names = {
      role: new Set(schema.roles),
      field: new Set(net.name === undefined ? schema.data.keys() : allFields(schema)),
      net: new Set(namesOf(schema.nets)),
      task: new Set(tasks),
      place: new Set(places),
      'task or place': new Set([...tasks, ...places]),
    };
  }

  report(code: string, path: Path, message: string, fix: string): void {
    this.problems.push({ code, message, fix, path });
  }

  knows(kind: Kind, name: string): boolean {
    return this.#names[kind].has(name);
  }

  expect(kind: Kind, name: string | undefined, path: Path): void {
    if (name === undefined || this.knows(kind, name)) return;
    if (kind.startsWith('task') && this.net.undoTasks.some((task) => task.name === name)) {
      const message = `"${name}" is the undo of another task, so it can have no other part in the net.`;
      this.report('invalid-task', path, message, 'Use a task of its own here.');
      return;
    }
    const advice = `Declare it under ${DECLARED_UNDER[kind]}.`;
    const fix = suggest(name, [...this.#names[kind]], advice);
    this.report('unknown-name', path, `There is no ${kind} "${name}".`, fix);
  }
}

function namesOf(items: { name?: string }[]): string[] {
  return items.flatMap(({ name }) => name ?? []);
}
