import type { NetSource, SchemaSource, TaskSource } from '../../../src/schema/normalize.js';
import type { Random } from '../../../src/simulation/random.js';
import type { Fields } from '../game/data.js';
import type { Result } from '../game/moves.js';
import { CHOICE, CONTROLS } from '../generator/fields.js';

const MOST_ADDITIONS = 3;

/** The input of one case, and the results of its work. */
export class MadeUpData {
  #last = 100;
  #additions = 0;

  constructor(
    private readonly source: SchemaSource,
    private readonly random: Random,
  ) {}

  input(): Fields {
    return this.#valuesOf(this.source.input);
  }

  result(name: string): Result {
    const { nets = {} } = this.source;
    const task = [this.source, ...Object.values(nets)].find(({ tasks }) => name in tasks)?.tasks[
      name
    ];
    const output = this.#valuesOf(task?.writes);
    const adds =
      task &&
      !tasksOutsideOpenEach(this.source).has(task) &&
      this.random.chance(0.3) &&
      this.#additions++ < MOST_ADDITIONS;
    return adds ? { output, more: this.#list(1, 2) } : { output };
  }

  #valuesOf(fields: string[] = []): Fields {
    return Object.fromEntries(fields.map((field) => [field, this.#valueOf(field)]));
  }

  #valueOf(field: string): unknown {
    if (field === 'mode' || field.startsWith(CHOICE)) return this.random.between(0, 2);
    if (field === 'items') return this.#list(0, 3);
    return CONTROLS.includes(field) ? 0 : this.#last++;
  }

  #list(shortest: number, longest: number): number[] {
    return Array.from({ length: this.random.between(shortest, longest) }, () => this.#last++);
  }
}

/** The tasks that can run with no open `each` around them, and so may not add items. */
function tasksOutsideOpenEach(source: SchemaSource): Set<TaskSource> {
  const closedIn = (net?: NetSource) =>
    Object.values(net?.tasks ?? {}).filter(({ each }) => !each?.open);
  const found = new Set(closedIn(source));
  for (const { net = '' } of found)
    for (const task of closedIn(source.nets?.[net])) found.add(task);
  return found;
}
