/** The invariant on progress: a live case has work, a named wait or an incident. */
import assert from 'node:assert/strict';
import { waitsOf } from '../../../src/choreography/operations/waits.js';
import type { Site } from './site.js';

/** Waits that a worker, an operator or time can end. The others only follow from one of these. */
const ENDABLE = ['offered', 'suspended', 'incident'];
const TIMED = ['claimed', 'retrying', 'timer', 'deadline', 'settling'];
/** With all peers up and nothing on its way, these would last for ever. */
const FOR_A_FRAME = ['data', 'verdict', 'stopping'];
/** Tokens that wait at a join become an incident only after a while. */
const PATIENCE_MS = 2500;

/** For a running case at a quiet point. */
export function checkLiveness(site: Site): void {
  if (isAlive(site)) return;
  site.sleep(PATIENCE_MS);
  if (!site.isRunning() || isAlive(site)) return;
  assert.fail(`Liveness: nothing can move the case. ${describe(waitsIn(site))}`);
}

function isAlive(site: Site): boolean {
  const waits = waitsIn(site);
  const endless = waits.filter(({ kind }) => FOR_A_FRAME.includes(kind));
  assert(endless.length === 0, `Liveness: no frame is coming. ${describe(endless)}`);
  return waits.some(
    ({ kind, until }) => ENDABLE.includes(kind) || (TIMED.includes(kind) && until !== undefined),
  );
}

function waitsIn({ chronicle }: Site) {
  return [...chronicle.cases].flatMap(([org, data]) =>
    waitsOf(data).map((wait) => ({ ...wait, org })),
  );
}

function describe(waits: ReturnType<typeof waitsIn>): string {
  const lines = waits.map(({ org, kind, task, detail }) => [org, kind, task?.name, detail]);
  return `Waits: ${lines.map((words) => words.filter(Boolean).join(' ')).join('; ') || 'none'}.`;
}
