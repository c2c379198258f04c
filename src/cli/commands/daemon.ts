import { once } from 'node:events';
import { pino } from 'pino';
import { messageOf } from '../../api/errors.js';
import { startDaemon } from '../../node/daemon.js';
import { loadHandlers } from '../../node/handlers.js';
import { type Context, oneLine, print } from '../terminal.js';
import { tuneForDaemon } from '../tuning.js';

interface LogLine {
  time: string;
  level: string;
  msg: string;
  case?: string;
}

export async function daemon(
  { dir, json }: Context,
  options: { handlers?: string },
): Promise<void> {
  tuneForDaemon();
  const handlers = options.handlers === undefined ? {} : await loadHandlers(options.handlers);
  const log = pino(
    {
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (line) => print(json ? line.trimEnd() : readable(JSON.parse(line) as LogLine)) },
  );
  // Ending the process would run the same handler again at the restart, and stop all other cases.
  process.on('unhandledRejection', (error) =>
    log.error(
      { err: error },
      `A promise was rejected, and nothing awaited it: ${messageOf(error)}`,
    ),
  );
  const signalled = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const running = await startDaemon({ dir, handlers, log });

  await signalled;
  await running.stop();
  log.info(`${running.org} has stopped.`);
  // Handlers may have left connections or timers open.
  process.exit(0);
}

function readable({ time, level, msg, case: id }: LogLine): string {
  return `${time} ${level.padEnd(5)} ${id === undefined ? '' : `[${id}] `}${oneLine(msg)}`;
}
