import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf } from '../../api/errors.js';
import type { Handler } from '../../api/handlers.js';
import { outputOf, payloadOf, readAnswer, report } from './exchange.js';
import type { Secrets } from './secrets.js';
import type { CommandSettings } from './settings.js';

/** The rest of the daemon's environment may hold the secrets of other bindings. */
const INHERITED = ['PATH', 'HOME', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR'];
const KEPT_OF_STDERR = 64 * 1024;

/** Does a task by running a program in the directory `dir`, without a shell. */
export function commandHandler(settings: CommandSettings, secrets: Secrets, dir: string): Handler {
  const { send, errors = {} } = settings;
  const [program = '', ...parameters] = settings.run.map((word) => secrets.expand(word));
  const variables = {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    ...secrets.expandAll(settings.env),
  };

  return async (input: Record<string, unknown>, context) => {
    const { id, case: caseId, task, attempt, signal } = context;
    const about = {
      TUTTI_WORK: id,
      TUTTI_CASE: caseId,
      TUTTI_TASK: task,
      TUTTI_ATTEMPT: String(attempt),
    };
    // In a group of its own, so that what it has started can be ended with it.
    const child = spawn(program, parameters, {
      cwd: dir,
      env: { ...variables, ...about },
      detached: true,
    });
    const failed = (error: unknown): never => {
      kill(child);
      throw new Error(report('the command failed', messageOf(error), secrets));
    };
    await once(child, 'spawn').catch(failed);
    signal.addEventListener('abort', () => kill(child));
    // A program need not read its input.
    child.stdin.on('error', () => undefined).end(payloadOf(input, context, send));
    let complaints = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (complaints.length < KEPT_OF_STDERR) complaints += text;
    });

    // What it has left running would hold its output open, and so make a success look like a hang.
    child.once('exit', () => kill(child));
    const [answer] = await Promise.all([readAnswer(child.stdout), once(child, 'close')]).catch(
      failed,
    );
    const { exitCode, signalCode } = child;
    if (exitCode === 0) return outputOf(answer);
    const message = report(
      `the command ended with ${String(exitCode ?? signalCode)}`,
      complaints,
      secrets,
    );
    const code = errors[String(exitCode)];
    if (code !== undefined) context.fail(code, message);
    throw new Error(message);
  };
}

function kill({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}
