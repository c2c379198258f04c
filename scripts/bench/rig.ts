import { spawn, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ts from 'typescript';

const PROGRAMS = new URL('programs/', import.meta.url);
const LOG_TAIL = 3000;
const PREPARE_LIMIT_MS = 60_000;

export interface Account {
  uid: number;
  gid: number;
}

interface StartOptions extends Partial<Account> {
  stopSignal?: NodeJS.Signals;
}

/** The processes and files of one measurement, which all go when it ends. */
export class Rig {
  readonly folder = mkdtempSync(join(tmpdir(), 'tutti-bench-'));
  /** The processes whose memory and CPU time count as the engine's. */
  readonly pids: number[] = [];
  readonly #cleanups: (() => Promise<unknown>)[] = [];
  readonly #failure = new AbortController();

  constructor() {
    compilePrograms(this.folder);
  }

  /** Aborts when one of its processes ends, or it is destroyed. */
  get signal(): AbortSignal {
    return this.#failure.signal;
  }

  /** The path of a file of programs/, as plain JavaScript. */
  program(name: string): string {
    return join(this.folder, `${name}.js`);
  }

  /** Runs a command to its end. What it uses does not count as the engine's. */
  prepare(command: string, parameters: string[], account?: Account): void {
    this.signal.throwIfAborted();
    const options = { cwd: this.folder, timeout: PREPARE_LIMIT_MS, ...account };
    const { error, status, stderr } = spawnSync(command, parameters, options);
    if (status === 0) return;
    const asWhom = account ? ` as user ${account.uid}` : '';
    const reason = error?.message ?? String(stderr).slice(-LOG_TAIL);
    throw new Error(`${command} has failed${asWhom}:\n${reason}`);
  }

  start(
    command: string,
    parameters: string[],
    variables: Record<string, string> = {},
    { stopSignal = 'SIGKILL', ...account }: StartOptions = {},
  ): void {
    this.signal.throwIfAborted();
    const env = { ...process.env, ...variables };
    const child = spawn(command, parameters, { cwd: this.folder, env, ...account });
    let log = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text: Buffer) => (log = (log + String(text)).slice(-LOG_TAIL)));
    }
    child.on('error', (error) => this.#failure.abort(error));
    const closed = new Promise((resolve) => child.on('close', resolve)).then(() =>
      this.#failure.abort(new Error(`${command} has ended:\n${log}`)),
    );
    if (child.pid !== undefined) this.pids.push(child.pid);
    this.defer(() => {
      child.kill(stopSignal);
      return closed;
    });
  }

  /** Cleanups run latest first. */
  defer(cleanup: () => Promise<unknown>): void {
    this.#cleanups.unshift(cleanup);
  }

  async destroy(): Promise<void> {
    this.#failure.abort();
    for (const cleanup of this.#cleanups.splice(0)) await cleanup();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** A TypeScript loader in the measured processes would count towards their memory. */
function compilePrograms(folder: string): void {
  const compilerOptions = { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.ESNext };
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  for (const file of readdirSync(PROGRAMS)) {
    const source = readFileSync(new URL(file, PROGRAMS), 'utf8');
    writeFileSync(
      join(folder, file.replace(/\.ts$/, '.js')),
      ts.transpile(source, compilerOptions),
    );
  }
}
