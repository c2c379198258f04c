import './polyfills.js';
import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import type { Handlers } from '../api/handlers.js';
import type { PeerOptions } from '../choreography/peer.js';
import type { Partner, Turn } from '../choreography/turn.js';
import type { Workshop } from '../choreography/workshop.js';
import { CaseDesk } from './case-desk.js';
import { CaseReader } from './case-reader.js';
import { readToken } from './directory/api-address.js';
import { checkAddress } from './directory/card.js';
import { peerIdOf, readKeys } from './directory/keys.js';
import { readPartners } from './directory/partners.js';
import { pathsIn } from './directory/paths.js';
import { HandlerPool } from './handler-pool.js';
import { keepHouse } from './housekeeping.js';
import { startApi } from './http/server.js';
import { IdleWorkers } from './idle-workers.js';
import type { Logger } from './logger.js';
import { Network } from './network/network.js';
import { KeyNotary } from './network/notary.js';
import { OperationsDesk } from './operations-desk.js';
import { SchemaDesk } from './schema-desk.js';
import { Settings } from './settings.js';
import { SqliteStore } from './store/sqlite-store.js';
import { TurnLoop } from './turn-loop.js';
import { WorkDesk } from './work-desk.js';

const CACHE_BYTES = 20 * 1024 * 1024;
/** How long answers that are under way may take once the daemon is stopping. */
const DRAIN_MS = 1000;

export interface DaemonOptions {
  /** A directory made by `tutti init`. */
  dir: string;
  handlers?: Handlers;
  /** By default, JSON lines on standard output. */
  log?: Logger;
}

export interface Daemon {
  org: string;
  stop(): Promise<void>;
}

/** Runs an organization's peer in this process. Resolves once its API answers. */
export async function startDaemon({
  dir,
  handlers = {},
  log = pino(),
}: DaemonOptions): Promise<Daemon> {
  const settings = new Settings(dir, handlers, log);
  const { org, listen, api } = settings.initial;
  checkAddress(listen);
  const keys = readKeys(dir);
  const token = readToken(dir);
  const network = new Network(keys, log);
  const notary = new KeyNotary(keys.signing);
  let partners: Partner[] = [];
  const loadPartners = (): void => {
    const { partners: cards, problems } = readPartners(dir);
    for (const problem of problems) log.warn({}, `A partner is left out: ${problem}`);
    network.setPartners(cards);
    notary.setPartners(cards);
    partners = cards.map(({ org, peerId, autoAccept }) => ({ org, identity: peerId, autoAccept }));
  };

  const store = new SqliteStore(pathsIn(dir).store);
  const teardown: (() => unknown)[] = [() => store.close()];
  const stop = async (): Promise<void> => {
    for (const undo of teardown.splice(0).reverse()) await undo();
  };
  try {
    loadPartners();
    const pool = new HandlerPool(settings.bindings, store);
    const idle = new IdleWorkers();
    const workshop: Workshop = {
      policyFor: (schema, task) => settings.policies.policyFor(schema, task),
      capacityOf: (resource) => settings.policies.capacityOf(resource),
      takes: pool.takes.bind(pool),
      leaseFor: idle.leaseFor.bind(idle),
    };
    const fixed = {
      org,
      identity: peerIdOf(keys),
      notary,
      workshop,
      partnerAlertMs: () => settings.policies.partnerAlertMs,
      cacheBytes: CACHE_BYTES,
    };
    const loop = await TurnLoop.open(
      (): PeerOptions => ({ ...fixed, partners, randomHex }),
      store,
      log,
    );
    loop.on('turn', (turn) => relay(turn, network, log));
    pool.attach(loop);
    network.on('connection', (partner) => loop.post({ kind: 'connection', org: partner }));
    network.on('envelope', (from, envelope) => loop.post({ kind: 'envelope', from, envelope }));

    const reader = new CaseReader(loop, store);
    const [cases, work] = [new CaseDesk(org, loop, store, reader), new WorkDesk(loop, store, idle)];
    const operations = new OperationsDesk(org, loop, store, reader, cases);
    const reload = async (): Promise<void> => {
      loadPartners();
      await loop.submit({ kind: 'partners', partners });
    };
    const reloadSettings = async (): Promise<string[]> => {
      const needRestart = settings.reload();
      pool.rebind(settings.bindings);
      await reload();
      return needRestart;
    };
    const desks = {
      cases,
      work,
      operations,
      schemas: new SchemaDesk(loop, pool),
      partners: { list: () => loop.peer.partnerViews(), reload },
      settings: { reload: reloadSettings },
    };

    teardown.push(
      () => network.stop(),
      () => loop.stop(),
      () => pool.stop(),
    );
    await network.start(listen);
    const server = await startApi({ address: api, token, desks, trouble: () => loop.failure, log });
    server.server.on('connection', () => loop.noteConnection());
    teardown.push(settings.watch(reloadSettings));
    const housekeeping = new AbortController();
    void keepHouse(loop, store, log, housekeeping.signal);
    teardown.push(async () => {
      housekeeping.abort();
      for (const desk of [cases, work, operations]) desk.close();
      const stragglers = setTimeout(() => server.server.closeAllConnections(), DRAIN_MS);
      await server.close();
      clearTimeout(stragglers);
    });

    loop.post({ kind: 'partners', partners });
    log.info(
      { org, listen, api },
      `${org} is ready: partners connect on ${listen}, and the API is on ${api}.`,
    );
    return { org, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** The last 12 digits of a UUID are all random, and Node draws UUIDs from a buffer. */
function randomHex(): string {
  return randomUUID().slice(-12);
}

function relay({ envelopes, notices }: Turn, network: Network, log: Logger): void {
  for (const { to, envelope } of envelopes) network.send(to, envelope);
  for (const notice of notices) {
    if (notice.kind === 'stalled') network.reconnect(notice.org);
    if (notice.kind === 'news') log.info({}, notice.message);
    if (notice.kind === 'warning') log.warn({ case: notice.caseId }, notice.message);
    if (notice.kind === 'damaged')
      log.error({ case: notice.caseId, err: notice.error }, notice.message);
  }
}
