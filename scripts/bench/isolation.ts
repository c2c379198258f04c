/** Restate's server calls GitHub at every start, and no setting stops it. This does. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { networkInterfaces } from 'node:os';

const MARK = 'TUTTI_BENCH_ISOLATED';

export function isIsolated(): boolean {
  if (!process.env[MARK]) return false;
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.every((address) => address?.internal)) return true;
  throw new Error(`${MARK} is set, but there is more to the network than loopback.`);
}

/** Runs this command again in a network namespace that has only loopback, and gives its status. */
export async function rerunIsolated(): Promise<number> {
  if (process.platform !== 'linux')
    throw new Error('A comparison needs Linux, for its namespaces.');
  // An ordinary user stays one, as PostgreSQL needs, with the right to bring loopback up.
  const asUser = process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const shell = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const child = spawn('unshare', ['--net', ...asUser, ...shell, ...self], {
    stdio: 'inherit',
    env: { ...process.env, [MARK]: '1' },
  });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  const [status] = (await once(child, 'close')) as [number | null];
  return status ?? 1;
}
