import { availableParallelism } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { brief } from '../../src/cli/terminal.js';
import type { Submit } from './engine.js';
import type { Parcel } from './programs/workload.js';
import { cpuTimes, rssMb } from './usage.js';

const MAX_CASES_PER_PHASE = 100_000;
const SAMPLE_EVERY_MS = 1000;

export interface Phase {
  concurrency: number;
  cases: number;
  /** Every case started, over the time until the last one ended. */
  casesPerSec: number;
  p50ms: number;
  p99ms: number;
  /** The most that the engine's processes held together. */
  rssMb?: number;
  /** The engine's, without the load generator's. */
  cpuMsPerCase?: number;
  generatorCpuMsPerCase?: number;
  /** The share of the machine that anything else used. */
  otherCpuPct?: number;
}

/** One kind of case: what it starts with, how it is run, and what it must give. */
export interface Cases {
  input: (id: number) => Parcel;
  submit: Submit;
  expected: (input: Parcel) => unknown;
}

export function verify(
  { expected }: Pick<Cases, 'expected'>,
  input: Parcel,
  result: unknown,
): void {
  if (isDeepStrictEqual(result, expected(input))) return;
  throw new Error(`Case ${input.id} gave a wrong result: ${brief({ result })}`);
}

/** Drives any engine in the same way, and checks the result of every case. */
export class LoadGenerator {
  verified = 0;
  #nextId = 1;

  constructor(
    private readonly cases: Cases,
    private readonly pids: number[],
  ) {}

  run(concurrency: number, seconds: number): Promise<Phase> {
    const lastId = this.#nextId + MAX_CASES_PER_PHASE - 1;
    return this.runWhile(concurrency, (elapsedS) => elapsedS < seconds && this.#nextId <= lastId);
  }

  runCases(concurrency: number, count: number): Promise<Phase> {
    const lastId = this.#nextId + count - 1;
    return this.runWhile(Math.min(concurrency, count), () => this.#nextId <= lastId);
  }

  /** A closed loop: each of `concurrency` callers starts a case when its last one has ended. */
  async runWhile(concurrency: number, goesOn: (elapsedS: number) => boolean): Promise<Phase> {
    const latencies: number[] = [];
    const memory: (number | undefined)[] = [];
    const sampler = setInterval(() => memory.push(rssMb(this.pids)), SAMPLE_EVERY_MS);
    const before = cpuTimes(this.pids);
    const began = performance.now();
    const caller = async (): Promise<void> => {
      do latencies.push(await this.#timeCase());
      while (goesOn((performance.now() - began) / 1000));
    };
    await Promise.all(Array.from({ length: concurrency }, caller)).finally(() =>
      clearInterval(sampler),
    );

    const elapsedMs = performance.now() - began;
    const after = cpuTimes(this.pids);
    const cases = latencies.length;
    latencies.sort((a, b) => a - b);
    const quantile = (share: number): number => latencies[Math.ceil(share * cases) - 1] ?? NaN;
    const casesPerSec = (cases * 1000) / elapsedMs;
    const phase = { concurrency, cases, casesPerSec, p50ms: quantile(0.5), p99ms: quantile(0.99) };
    if (!before || !after) return phase;

    const [engine, generator] = [after.engine - before.engine, after.generator - before.generator];
    const others = Math.max(0, after.machine - before.machine - engine - generator);
    return {
      ...phase,
      rssMb: Math.max(...[...memory, rssMb(this.pids)].map(Number)),
      cpuMsPerCase: engine / cases,
      generatorCpuMsPerCase: generator / cases,
      otherCpuPct: (100 * others) / elapsedMs / availableParallelism(),
    };
  }

  async #timeCase(): Promise<number> {
    const input = this.cases.input(this.#nextId++);
    const began = performance.now();
    const result = await this.cases.submit(input);
    const elapsedMs = performance.now() - began;
    verify(this.cases, input, result);
    this.verified++;
    return elapsedMs;
  }
}
