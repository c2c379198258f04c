/** A private PostgreSQL that syncs every commit. */
import { execFile } from 'node:child_process';
import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { LOOPBACK } from '../programs/http.js';
import type { Account, Rig } from '../rig.js';
import { persist } from './startup.js';

const ROLE = 'bench';
const NOBODY: Account = { uid: 65534, gid: 65534 };
const SETTINGS = [
  `listen_addresses=${LOOPBACK}`,
  'unix_socket_directories=',
  'fsync=on',
  'synchronous_commit=on',
  'shared_buffers=256MB',
  'max_wal_size=4GB',
];

/** Starts the program `server` with an empty store, and gives its URL once it takes queries. */
export async function startPostgres(rig: Rig, server: string, port: number): Promise<string> {
  const tool = (name: string): string => join(dirname(server), name);
  const store = join(rig.folder, 'postgres');
  mkdirSync(store);
  // PostgreSQL does not run as root.
  const account = process.getuid?.() === 0 ? NOBODY : undefined;
  if (account) {
    chmodSync(rig.folder, 0o711);
    chownSync(store, account.uid, account.gid);
  }
  const layout = ['--auth=trust', '--encoding=UTF8', '--no-locale'];
  rig.prepare(tool('initdb'), ['-D', store, '-U', ROLE, ...layout], account);

  const settings = [...SETTINGS, `port=${port}`].flatMap((setting) => ['-c', setting]);
  // SIGKILL would leave its children and its shared memory behind.
  rig.start(server, ['-D', store, ...settings], {}, { ...account, stopSignal: 'SIGQUIT' });
  const url = `postgresql://${ROLE}@${LOOPBACK}:${port}/postgres?sslmode=disable`;
  await persist(rig.signal, () => promisify(execFile)(tool('pg_isready'), ['-d', url]));
  return url;
}
