import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from './engine.js';
import { LoadGenerator, type Phase } from './load.js';
import { caseInput, expectedResult, type Parcel, type Workload } from './programs/workload.js';
import { Rig } from './rig.js';

const WARMUP_CONCURRENCY = 32;
/** Lets what the warm-up left behind drain before latency is measured. */
const REST_MS = 1000;
/** For starting and draining, beyond the phases' own time. */
const GRACE_S = 90;

export interface Subject {
  engine: Engine;
  mode: string;
  workload: Workload;
}

/** Times are in seconds. */
export interface Method {
  warmup: number;
  latency: number;
  load: number;
  concurrency: number[];
}

/** Latency is that of one case at a time. Rate and CPU time are those of the best loaded phase. */
export interface Measurement extends Pick<
  Phase,
  'casesPerSec' | 'p50ms' | 'p99ms' | 'rssMb' | 'cpuMsPerCase'
> {
  engine: string;
  mode: string;
  workload: Workload;
  verified: number;
  phases: Phase[];
}

/** Starts an engine, measures it for a bounded time, and stops it whatever happens. */
export function measure(
  subject: Subject,
  method: Method,
  interruption: AbortSignal,
): Promise<Measurement> {
  const { warmup, latency, load, concurrency } = method;
  const limitS = warmup + latency + load * concurrency.length + GRACE_S;
  const bounds = { name: subject.engine.name, limitS, interruption };
  return withRig(bounds, (rig) => runPhases(rig, subject, method));
}

/** Lends a rig until the action ends, fails, runs out of time or is interrupted. */
export async function withRig<Result>(
  { name, limitS, interruption }: { name: string; limitS: number; interruption: AbortSignal },
  action: (rig: Rig) => Promise<Result>,
): Promise<Result> {
  interruption.throwIfAborted();
  const rig = new Rig();
  const failures = [interruption, rig.signal].map(async (signal) => {
    await once(signal, 'abort');
    throw signal.reason;
  });
  const overdue = sleep(limitS * 1000, undefined, { ref: false }).then(() => {
    throw new Error(`${name} was not done after ${limitS} s.`);
  });
  try {
    return await Promise.race([action(rig), overdue, ...failures]);
  } finally {
    await rig.destroy();
  }
}

async function runPhases(rig: Rig, subject: Subject, method: Method): Promise<Measurement> {
  const { engine, mode, workload } = subject;
  const submit = await engine.launch(rig, workload, mode);
  const expected = (input: Parcel): Parcel => expectedResult(workload, input);
  const generator = new LoadGenerator({ input: caseInput, submit, expected }, rig.pids);
  await generator.run(WARMUP_CONCURRENCY, method.warmup);
  await sleep(REST_MS);
  const single = await generator.run(1, method.latency);
  const loaded: Phase[] = [];
  for (const callers of method.concurrency) loaded.push(await generator.run(callers, method.load));

  const highest = (figure: 'casesPerSec' | 'rssMb'): Phase =>
    loaded.reduce((a, b) => ((b[figure] ?? 0) > (a[figure] ?? 0) ? b : a));
  const { casesPerSec, cpuMsPerCase } = highest('casesPerSec');
  return {
    engine: engine.name,
    mode,
    workload,
    casesPerSec,
    p50ms: single.p50ms,
    p99ms: single.p99ms,
    rssMb: highest('rssMb').rssMb,
    cpuMsPerCase,
    verified: generator.verified,
    phases: [single, ...loaded],
  };
}
