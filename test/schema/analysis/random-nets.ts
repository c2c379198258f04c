import type { SchemaSource, TaskSource } from '../../../src/schema/normalize.js';

/** A seeded source of choices (a multiplicative congruential generator). */
class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = (Math.imul(seed + 1, 0x9e3779b1) >>> 1) % 2147483646 || 1;
  }

  below(bound: number): number {
    this.#state = (this.#state * 48271) % 2147483647;
    return Math.floor((this.#state / 2147483647) * bound);
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }
}

type Draft = TaskSource & { to: string[] };

class NetBuilder {
  readonly tasks = new Map<string, Draft>();
  readonly places = new Map<string, string[]>();

  constructor(readonly dice: Dice) {}

  task(to: string[], keys: TaskSource = {}): string {
    const name = `t${this.tasks.size}`;
    this.tasks.set(name, { to, ...keys });
    return name;
  }

  place(to: string[]): string {
    const name = `p${this.places.size}`;
    this.places.set(name, to);
    return name;
  }

  /** A well-formed fragment that leads to `to`. Returns its first task. */
  block(size: number, to: string[]): string {
    const { dice } = this;
    if (size <= 1) return this.task(to);
    const shape = dice.pick(['sequence', 'loop', 'race', 'fork', 'fork', 'fork']);
    if (shape === 'sequence') return this.block(size / 2, [this.block(size / 2, to)]);
    if (shape === 'loop') {
      const exits = to.length > 0 ? [...to] : [this.place([])];
      const test = this.task(exits, { split: 'xor' });
      exits.push(this.block(size - 1, [test]));
      return exits.at(-1) as string;
    }
    const [split, join] = dice.pick([
      ['and', 'and'],
      ['and', 'or'],
      ['or', 'or'],
      ['xor', 'or'],
      ['xor', undefined],
      ['and', 1],
      ['and', 2],
    ] as const);
    const end = this.task(to, shape === 'race' ? {} : { join });
    const width = dice.chance(25) ? 3 : 2;
    const branches = Array.from({ length: width }, () => this.block((size - 2) / width, [end]));
    return shape === 'race' ? this.task([this.place(branches)]) : this.task(branches, { split });
  }

  /** One change that may well break the net. */
  disturb(): void {
    const { dice } = this;
    const [tasks, places] = [[...this.tasks.keys()], [...this.places.keys()]];
    const any = (): string => dice.pick([...tasks, ...places]);
    const task = this.tasks.get(dice.pick(tasks)) as Draft;
    dice.pick([
      () => task.to.push(any()),
      () => Object.assign(task, { to: [...task.to, any()], split: 'xor' }),
      () => Object.assign(task, { to: [...task.to, this.place([])], split: 'xor' }),
      () => (task.split = dice.pick(['and', 'xor', 'or'] as const)),
      () => (task.join = dice.pick(['and', 'xor', 'or', 'or', 1, 2] as const)),
      () => (task.cancels = [any(), any()]),
      () => task.to.push(this.task([], { cancels: 'net' })),
      () => (task.while = places.length > 0 ? dice.pick(places) : undefined),
      () => (task.to = task.to.map((to) => (this.tasks.has(to) ? this.place([to]) : to))),
      () => places.length > 0 && this.places.get(dice.pick(places))?.push(dice.pick(tasks)),
      () => (task.mutex = (this.tasks.get(dice.pick(tasks)) as Draft).mutex = 'm'),
    ])();
  }

  /** Gives a task an error, a deadline or a reminder, which often leads somewhere sensible. */
  addDetour(): void {
    const { dice } = this;
    const names = [...this.tasks.keys(), ...this.places.keys()];
    const task = dice.pick([...this.tasks.values()]);
    const next = dice.pick([
      () => (task.to.length > 0 ? [...new Set(task.to)] : [this.task([])]),
      () => [dice.pick(task.to.length > 0 ? task.to : names)],
      () => [this.task(task.to.slice(0, 1))],
      () => task.to.slice(-1),
      () => task.to.slice(0, 1),
      () => (dice.chance(80) ? [this.task([])] : []),
      () => [this.task([], dice.chance(50) ? { fails: 'FAILED' } : { cancels: 'net' })],
      () => [dice.pick(names)],
      () => [...new Set([dice.pick(names), dice.pick(names)])],
    ])();
    task.work = true;
    if (dice.chance(33)) task.errors = { ...task.errors, [dice.pick(['A', 'B'])]: next };
    else task.deadline = { after: dice.chance(20) ? 'PT0S' : 'PT1S', next, keep: dice.chance(50) };
  }

  /** Tasks and places wired at random, mostly forwards. Returns the first task. */
  tangle(size: number): string {
    const { dice } = this;
    let last = this.task([]);
    while (this.tasks.size < size) {
      const later = [...this.tasks.keys(), ...this.places.keys()];
      const to = [last, ...(dice.chance(50) ? [dice.pick(later)] : [])];
      last = this.task(to, { split: dice.pick(['and', 'and', 'xor', 'or'] as const) });
      if (dice.chance(25)) last = this.place([last, dice.pick([...this.tasks.keys()])]);
    }
    for (const task of this.tasks.values()) {
      task.join = dice.pick([undefined, 'xor', 'and', 'or', 'or', 1] as const);
    }
    return last;
  }

  source(start: string): SchemaSource {
    const { dice } = this;
    const routing = dice.pick([0, 0, 70]);
    const finish = ({ to, ...keys }: Draft): TaskSource => {
      const targets = typeof keys.cancels === 'string' || keys.fails ? [] : [...new Set(to)];
      const defaults = (keys.split ?? 'and') === 'and' ? targets.length : dice.below(2);
      const next = targets.map((to, index) => (index < defaults ? to : { to, when: 'true' }));
      const set = dice.chance(20) ? { [dice.pick(['x', 'y'])]: 1 } : undefined;
      const work = keys.work ?? !dice.chance(routing);
      return { role: 'a', ...keys, next: next.length > 0 ? next : undefined, set, work };
    };
    const source = {
      name: 'random',
      roles: ['a'],
      data: { x: {}, y: {} },
      start,
      tasks: Object.fromEntries([...this.tasks].map(([name, task]) => [name, finish(task)])),
      places: Object.fromEntries(
        [...this.places].map(([name, to]) => [name, to.length ? { next: [...new Set(to)] } : {}]),
      ),
    };
    return JSON.parse(JSON.stringify(source)) as SchemaSource;
  }
}

/** A small net over all control-flow constructs. A few are invalid, and many are unsound. */
export function randomSchema(seed: number): SchemaSource {
  const dice = new Dice(seed);
  const builder = new NetBuilder(dice);
  const start = dice.chance(30)
    ? builder.tangle(3 + dice.below(4))
    : builder.block(3 + dice.below(7), []);
  for (let changes = dice.below(5); changes > 0; changes--) builder.disturb();
  for (let detours = dice.below(4); detours > 0; detours--) {
    builder.addDetour();
    if (dice.chance(20)) builder.disturb();
  }
  return builder.source(start);
}
