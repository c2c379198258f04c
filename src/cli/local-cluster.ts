import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Client } from '../client/client.js';
import { untilActive } from '../client/waiting.js';
import { freePorts, initOrganization } from '../node/directory/init.js';
import { addPartner } from '../node/directory/partners.js';
import { connect } from './connect.js';

/** The built command, whether this file runs from src/ or from dist/. */
export const TUTTI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const READY_WITHIN_MS = 60_000;

/** One organization's daemon, as a process of its own. */
export class Member {
  readonly client: Client;
  /** The path of its handlers, for its next start. */
  handlers?: string;
  log = '';
  #child?: ChildProcess;

  constructor(
    readonly org: string,
    readonly dir: string,
  ) {
    this.client = connect(dir);
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  async start(): Promise<void> {
    const handlers = this.handlers === undefined ? [] : ['--handlers', this.handlers];
    const env = { ...process.env, TUTTI_DIR: this.dir };
    const child = (this.#child = spawn(process.execPath, [TUTTI, 'daemon', ...handlers], { env }));
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => (this.log += text));
    }
    const deadline = performance.now() + READY_WITHIN_MS;
    while (!(await this.client.isReady())) {
      if (!isAlive(child) || performance.now() > deadline) {
        throw new Error(`The daemon of ${this.org} did not start:\n${this.log}`);
      }
      await sleep(10);
    }
  }

  /** Resolves with its exit code, once the process is gone. */
  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    const child = this.#child;
    if (child && isAlive(child)) {
      child.kill(signal);
      await once(child, 'close');
    }
    return child?.exitCode ?? null;
  }
}

/** Organizations on loopback that are all partners, in a temporary folder. */
export class LocalCluster {
  private constructor(
    readonly folder: string,
    readonly members: Member[],
  ) {}

  /**
   * The daemons are not yet started. If `proxied`, each announces a port on which it does not
   * listen, and the caller must forward that.
   */
  static async create(
    orgs: string[],
    { autoAccept = true, proxied = false } = {},
  ): Promise<LocalCluster> {
    const folder = mkdtempSync(join(tmpdir(), 'tutti-'));
    const ports = await freePorts(3 * orgs.length);
    const address = (): string => `/ip4/127.0.0.1/tcp/${String(ports.pop())}`;
    const made = [];
    for (const org of orgs) {
      const dir = join(folder, org);
      const [listen, api] = [address(), `127.0.0.1:${String(ports.pop())}`];
      const announce = proxied ? [address()] : undefined;
      made.push({ dir, card: await initOrganization({ dir, org, listen, api, announce }) });
    }
    for (const { dir } of made) {
      for (const other of made) if (other.dir !== dir) addPartner(dir, other.card, { autoAccept });
    }
    return new LocalCluster(
      folder,
      made.map(({ dir, card }) => new Member(card.org, dir)),
    );
  }

  member(org: string): Member {
    const member = this.members.find((each) => each.org === org);
    if (!member) throw new Error(`The cluster has no ${org}.`);
    return member;
  }

  async start(): Promise<void> {
    await Promise.all(this.members.map((member) => member.start()));
  }

  /** Waits until all have accepted. */
  async publish(publisher: string, source: string, bind?: Record<string, string>): Promise<void> {
    const { client } = this.member(publisher);
    await untilActive(client, await client.publish({ source, bind }));
  }

  /** Ends the daemons and removes their directories. */
  async destroy(): Promise<void> {
    await Promise.all(this.members.map((member) => member.stop('SIGKILL')));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function isAlive({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode === null && signalCode === null;
}
