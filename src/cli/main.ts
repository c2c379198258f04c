#!/usr/bin/env node
import { CommanderError } from 'commander';
import { messageOf, TuttiError } from '../api/errors.js';
import { createProgram } from './program.js';
import { print, remark } from './terminal.js';

const REFUSED = 1;
const WRONG_USAGE = 2;

// A reader such as `head` may leave early, and a daemon must outlive a log that cannot be written.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

const program = createProgram();
try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
    if (error.exitCode !== 0 && process.argv.includes('--json'))
      print(JSON.stringify({ error: new TuttiError('bad_request', error.message) }, null, 2));
  } else {
    const refusal =
      error instanceof TuttiError ? error : new TuttiError('internal', messageOf(error));
    if (program.opts().json) print(JSON.stringify({ error: refusal }, null, 2));
    remark(refusal.message);
    process.exitCode = REFUSED;
  }
}
