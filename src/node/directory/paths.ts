import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, TuttiError } from '../../api/errors.js';

/** Where an organization keeps what, in its directory. */
export function pathsIn(
  dir: string,
): Record<'config' | 'keys' | 'token' | 'partners' | 'store', string> {
  return {
    config: join(dir, 'config.yaml'),
    keys: join(dir, 'keys.json'),
    token: join(dir, 'api.token'),
    partners: join(dir, 'partners'),
    store: join(dir, 'store.db'),
  };
}

/** Readable by its owner alone, and whole or absent after a crash. */
export function writePrivateFile(path: string, text: string): void {
  const draft = `${path}.${process.pid}.draft`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
  } catch (error) {
    rmSync(draft, { force: true });
    throw new TuttiError('unavailable', `Cannot write ${path}: ${messageOf(error)}.`);
  }
  renameSync(draft, path);
  if (process.platform === 'win32') return;
  const folder = openSync(dirname(path), 'r');
  fsyncSync(folder);
  closeSync(folder);
}
