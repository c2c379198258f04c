import { unwatchFile, watchFile } from 'node:fs';
import { messageOf } from '../api/errors.js';
import type { Handlers } from '../api/handlers.js';
import { Bindings } from './bindings/bindings.js';
import { type Config, readConfig } from './directory/config.js';
import { pathsIn } from './directory/paths.js';
import type { Logger } from './logger.js';
import { Policies } from './policies.js';

const POLL_MS = 250;
/** Longer than a poll, so that a file which is still being written is not read. */
const SETTLE_MS = 400;
const NEED_RESTART = ['org', 'listen', 'api'] as const;

/** What `config.yaml` says now. A version that cannot be used leaves the last good one in force. */
export class Settings {
  /** As it was when the daemon started. */
  readonly initial: Config;
  policies: Policies;
  bindings: Bindings;

  constructor(
    private readonly dir: string,
    private readonly handlers: Handlers,
    private readonly log: Logger,
  ) {
    this.initial = readConfig(dir);
    this.bindings = new Bindings(dir, this.initial, handlers);
    this.policies = new Policies(this.initial);
  }

  /** Reads the file and its secrets again. Returns the keys whose change needs a restart. */
  reload(): string[] {
    const config = readConfig(this.dir);
    this.bindings = new Bindings(this.dir, config, this.handlers);
    this.policies = new Policies(config);
    const needRestart = NEED_RESTART.filter((key) => config[key] !== this.initial[key]);
    this.log.info({}, 'The settings are reloaded.');
    for (const key of needRestart) this.log.warn({}, `The new "${key}" needs a restart.`);
    return needRestart;
  }

  /** Calls `reload` when the file has changed, until the function that it returns is called. */
  watch(reload: () => Promise<unknown>): () => void {
    const { config } = pathsIn(this.dir);
    const complain = (error: unknown): void =>
      this.log.error({}, `The earlier settings stay in force. ${messageOf(error)}`);
    let timer: NodeJS.Timeout | undefined;
    const onChange = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => void reload().catch(complain), SETTLE_MS);
    };
    // Polling survives an editor that replaces the file, and a mounted volume that swaps a link.
    watchFile(config, { interval: POLL_MS, persistent: false }, onChange);
    return () => {
      unwatchFile(config, onChange);
      clearTimeout(timer);
    };
  }
}
