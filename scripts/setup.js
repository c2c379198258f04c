// Brings a checkout up to date, so that `npm test` and `npm run demo` work on a fresh clone.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = changedAt('node_modules/.package-lock.json') >= changedAt('npm-shrinkwrap.json');

// Installing builds too, through the prepare script.
execSync(installed ? 'npm run --silent build' : 'npm ci --loglevel=error', { stdio: 'inherit' });
