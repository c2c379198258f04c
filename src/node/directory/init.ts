import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { stringify } from 'yaml';
import { TuttiError } from '../../api/errors.js';
import { formatHostAndPort, parseHostAndPort } from './api-address.js';
import { type Card, checkAddress, ownCard } from './card.js';
import { checkConfig } from './config.js';
import { createKeys } from './keys.js';
import { pathsIn, writePrivateFile } from './paths.js';

export interface InitOptions {
  dir: string;
  org: string;
  /** A multiaddr. Port 0 here or in `api` picks a free port, once and for all. */
  listen?: string;
  /** HOST:PORT. */
  api?: string;
  announce?: string[];
}

/** Makes an organization's keys, configuration and API token, and returns its card. */
export async function initOrganization(options: InitOptions): Promise<Card> {
  const { dir, org, announce, listen = '/ip4/0.0.0.0/tcp/7401', api = '127.0.0.1:7400' } = options;
  const paths = pathsIn(dir);
  if (existsSync(paths.config) || existsSync(paths.store)) {
    throw new TuttiError('conflict', `${dir} already holds an organization. Its keys are kept.`);
  }
  const [problem] = checkConfig({ org, listen, api, announce });
  if (problem) throw new TuttiError('bad_request', `${problem.message} ${problem.fix}`);
  [listen, ...(announce ?? [])].forEach(checkAddress);
  const { host, port } = parseHostAndPort(api);

  const [freeForPeers, freeForApi] = await freePorts(2);
  const config = {
    org,
    listen: listen.replace(/\/0$/, `/${String(freeForPeers)}`),
    announce,
    api: formatHostAndPort({ host, port: port || Number(freeForApi) }),
  };
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  if (!existsSync(paths.keys)) createKeys(dir);
  writePrivateFile(paths.token, randomBytes(32).toString('base64url'));
  writePrivateFile(paths.config, stringify(config));
  return ownCard(dir);
}

/** All different, since they are held together. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
