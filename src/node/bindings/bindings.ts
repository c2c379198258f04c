import { messageOf, TuttiError } from '../../api/errors.js';
import { entriesFor, type Handler, type Handlers } from '../../api/handlers.js';
import { durationMs } from '../../schema/duration.js';
import type { Config, TaskSettings } from '../directory/config.js';
import { pathsIn } from '../directory/paths.js';
import { commandHandler } from './command.js';
import { httpHandler } from './http.js';
import { Secrets } from './secrets.js';

const DEFAULTS = {
  handler: { concurrency: 256, timeout: 'PT5M' },
  http: { concurrency: 16, timeout: 'PT30S' },
  command: { concurrency: 4, timeout: 'PT5M' },
};

/** How the daemon does one task. */
export interface Binding {
  kind: keyof typeof DEFAULTS;
  handler: Handler;
  concurrency: number;
  timeoutMs: number;
  secrets: Secrets;
}

type Doer = Pick<Binding, 'kind' | 'handler'>;

/** The handlers in code and the bindings in the settings. Of two with one name, the settings win. */
export class Bindings {
  readonly #secrets: Secrets;
  readonly #doers: Record<string, Doer>;

  /** Throws if a binding cannot work, such as for lack of a secret. */
  constructor(
    dir: string,
    private readonly config: Config,
    handlers: Handlers,
  ) {
    const secrets = (this.#secrets = new Secrets(dir));
    const inCode = Object.entries(handlers).map(([name, handler]): [string, Doer] => [
      name,
      { kind: 'handler', handler },
    ]);
    const inSettings = Object.entries(config.tasks ?? {}).flatMap(
      ([name, settings]): [string, Doer][] => {
        try {
          const doer = doerFor(settings, secrets, dir);
          return doer ? [[name, doer]] : [];
        } catch (error) {
          const message = `${pathsIn(dir).config}: "${name}" cannot be bound. ${messageOf(error)}`;
          throw new TuttiError('bad_request', secrets.hide(message));
        }
      },
    );
    this.#doers = Object.fromEntries([...inCode, ...inSettings]);
  }

  /** `name` is `PUBLISHER/NAME/TASK`. */
  find(name: string): Binding | undefined {
    const doer = entriesFor(this.#doers, name).at(-1);
    if (!doer) return undefined;
    const { handlers, tasks = {} } = this.config;
    const { concurrency, timeout } = entriesFor(tasks, name).reduce<typeof DEFAULTS.handler>(
      (general, specific) => ({ ...general, ...specific }),
      { ...DEFAULTS[doer.kind], ...(doer.kind === 'handler' && handlers) },
    );
    return { ...doer, concurrency, timeoutMs: durationMs(timeout), secrets: this.#secrets };
  }
}

function doerFor({ http, command }: TaskSettings, secrets: Secrets, dir: string): Doer | undefined {
  if (http && command) throw new Error('It has both "http" and "command". Remove one.');
  if (http) return { kind: 'http', handler: httpHandler(http, secrets) };
  return command && { kind: 'command', handler: commandHandler(command, secrets, dir) };
}
