import type { Time } from '../choreography/turn.js';

/** A difference below this is drift, in which the system's clock is the one to believe. */
const STEP_MS = 1000;

let last = { wall: Date.now(), uptime: performance.now() };

/** Its wall time runs on when the system's clock is set back, so that timers stay due. */
export function now(): Time {
  const uptime = performance.now();
  const expected = last.wall + (uptime - last.uptime);
  const system = Date.now();
  last = { wall: system < expected - STEP_MS ? expected : system, uptime };
  return { wall: Math.floor(last.wall), uptime };
}
