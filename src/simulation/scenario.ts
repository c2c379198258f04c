import { isDeepStrictEqual } from 'node:util';
import { TuttiError } from '../api/errors.js';
import type { CompletionAnswer } from '../api/types.js';
import { durationMs } from '../schema/duration.js';
import type { Path } from '../schema/problem.js';
import type { Scenario, ScenarioStep } from './scenario-file.js';
import type { Sight, Stage, StagedItem } from './stage.js';

export interface Failure {
  /** Within the scenario. */
  path: Path;
  message: string;
  incidents: string[];
}

class Mismatch extends Error {}

/** Plays one scenario, and returns the first thing that does not go as it says. */
export async function play(scenario: Scenario, stage: Stage): Promise<Failure | undefined> {
  const { input, offered, steps = [], status = 'completed', output } = scenario;
  const player = new Player(stage);
  let path: Path = ['input'];
  try {
    await stage.start(input);
    path = ['offered'];
    await player.expectOffers(offered);
    for (const [index, step] of steps.entries()) {
      path = ['steps', index];
      await player.perform(step);
      await player.expectOffers(step.then);
    }
    path = ['status'];
    await player.expect('the status', status, (sight) => sight.status);
    path = ['output'];
    if (output) await player.expect('the output', output, (sight) => sight.output);
    return undefined;
  } catch (error) {
    if (!(error instanceof Mismatch || error instanceof TuttiError)) throw error;
    return { path, message: error.message, incidents: (await stage.look(() => true)).incidents };
  }
}

class Player {
  readonly #claimed: StagedItem[] = [];

  constructor(private readonly stage: Stage) {}

  async perform(step: ScenarioStep): Promise<void> {
    const { stage } = this;
    const tasks = step.race ?? [step.do ?? step.claim ?? []].flat();
    if (tasks.length > 0) {
      const winner = await this.#claimOne(tasks, step);
      if (step.claim === undefined) await this.#finish(winner, step);
      else this.#claimed.push(winner);
    }
    if (step.finish !== undefined) await this.#finish(this.#takeClaimed(step.finish, step), step);
    if (step.late !== undefined) await this.#finishLate(this.#takeClaimed(step.late, step), step);
    if (step.sleep !== undefined) await stage.sleep(durationMs(step.sleep));
    if (step.cancel) await stage.cancel();
  }

  async expectOffers(tasks: string[] | undefined): Promise<void> {
    if (!tasks) return;
    const offered = ({ offers }: Sight): string[] => offers.map(({ task }) => task).sort();
    await this.expect('the offers', tasks.map(bare).sort(), offered);
  }

  async expect<T>(what: string, expected: T, read: (sight: Sight) => T): Promise<void> {
    const holds = (sight: Sight): boolean => isDeepStrictEqual(read(sight), expected);
    const sight = await this.stage.look(holds);
    if (holds(sight)) return;
    throw new Mismatch(`Expected ${what} to be ${show(expected)}, but found ${show(read(sight))}.`);
  }

  async #claimOne(tasks: string[], step: ScenarioStep): Promise<StagedItem> {
    const pick = ({ offers }: Sight): StagedItem[] =>
      tasks.flatMap((task) => offers.find((item) => matches(item, task, step)) ?? []);
    const sight = await this.stage.look((seen) => pick(seen).length === tasks.length);
    const items = pick(sight);
    if (items.length < tasks.length) {
      const offers = sight.offers.map(({ task, input }) => `${task} with ${show(input)}`);
      const wanted = tasks.join(' and ') + (step.with ? ` with ${show(step.with)}` : '');
      throw new Mismatch(
        `Expected an offer of ${wanted}, but found ${offers.join('; ') || 'none'}.`,
      );
    }
    const [winner, ...others] = await this.stage.claim(items);
    if (winner && others.length === 0) return winner;
    throw new Mismatch(`Expected one claim to succeed, but ${winner ? others.length + 1 : 0} did.`);
  }

  #takeClaimed(task: string, step: ScenarioStep): StagedItem {
    const index = this.#claimed.findIndex((item) => matches(item, task, step));
    const [item] = index < 0 ? [] : this.#claimed.splice(index, 1);
    if (!item) throw new Mismatch(`No earlier step has claimed ${task}.`);
    return item;
  }

  async #finish(item: StagedItem, step: ScenarioStep): Promise<void> {
    const { ok, error } = await this.#complete(item, step);
    if (!ok) throw new Mismatch(error?.message ?? `The result of ${item.task} was refused.`);
  }

  async #finishLate(item: StagedItem, step: ScenarioStep): Promise<void> {
    const { ok, error } = await this.#complete(item, step);
    if (ok)
      throw new Mismatch(`Expected the result of ${item.task} to be refused, but it counted.`);
    if (error && error.code !== 'withdrawn') throw new Mismatch(error.message);
  }

  async #complete(
    item: StagedItem,
    { output, more, error }: ScenarioStep,
  ): Promise<CompletionAnswer> {
    const completion = {
      id: item.id,
      output,
      more,
      error: error === undefined ? undefined : { code: error },
    };
    return this.stage.complete(item, completion);
  }
}

function matches({ task, input }: StagedItem, name: string, step: ScenarioStep): boolean {
  const wanted = Object.entries(step.with ?? {});
  return (
    task === bare(name) && wanted.every(([field, value]) => isDeepStrictEqual(input[field], value))
  );
}

/** A task may be prefixed with its schema. */
function bare(name: string): string {
  return name.slice(name.lastIndexOf('/') + 1);
}

function show(value: unknown): string {
  return value === undefined ? 'none' : JSON.stringify(value);
}
