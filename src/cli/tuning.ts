import { setFlagsFromString } from 'node:v8';

const V8_FLAGS = [
  // One place in the code makes both lasting and passing records, which misleads this guess.
  '--no-allocation-site-pretenuring',
  // V8 would let the heap grow to between 1.1 and 4 times what is live, by how busy the daemon is.
  '--heap-growing-percent=150',
];

/** For a process that is the daemon's own. A program that embeds a peer keeps its settings. */
export function tuneForDaemon(): void {
  // Most batches are too large for the usual pool, and would each get memory of their own.
  Buffer.poolSize = 64 * 1024;
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
}
