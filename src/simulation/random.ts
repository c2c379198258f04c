import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

const RESOLUTION = 2 ** 30;

/** The one source of chance in a simulation, so that a seed repeats it. */
export class Random {
  readonly #generator: ReturnType<typeof xoroshiro128plus>;

  constructor(seed: number) {
    this.#generator = xoroshiro128plus(seed);
    // Without this, neighbouring seeds begin alike.
    this.#generator.jump();
  }

  /** Both ends included. */
  between(lowest: number, highest: number): number {
    return uniformInt(this.#generator, lowest, highest);
  }

  chance(probability: number): boolean {
    return probability > 0 && this.between(0, RESOLUTION - 1) < probability * RESOLUTION;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)] as T;
  }

  hex(): string {
    const half = (): string => this.between(0, 0xffffff).toString(16).padStart(6, '0');
    return half() + half();
  }
}
