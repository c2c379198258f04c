import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { LocalCluster, TUTTI } from '../../src/cli/local-cluster.js';

/** Generous, because it only bounds a failure. No test passes or fails on speed. */
export const PATIENCE_MS = 60_000;

export function eventually<T>(check: () => T | Promise<T>) {
  return vi.waitFor(check, { timeout: PATIENCE_MS, interval: 25 });
}

/** A cluster that is destroyed when the test ends. Its daemons are not yet started. */
export async function testCluster(orgs = ['a', 'b', 'c'], options?: { autoAccept: boolean }) {
  const cluster = await LocalCluster.create(orgs, options);
  onTestFinished(() => cluster.destroy());
  return cluster;
}

/** Gives every daemon of the cluster these handlers, from its next start. */
export function useHandlers(cluster: LocalCluster, source: string) {
  const file = join(cluster.folder, 'handlers.mjs');
  writeFileSync(file, source);
  for (const member of cluster.members) member.handlers = file;
}

export function tutti(...args: string[]) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [TUTTI, ...args], (error, stdout, stderr) => {
      resolve({ code: Number(error?.code ?? 0), stdout, stderr });
    });
  });
}

/** All the bytes in a directory, as text to search. */
export function contentsOf(dir: string) {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('\n');
}
