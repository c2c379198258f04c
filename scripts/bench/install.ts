/** Installs what rivals need, by package name, into a folder of their own. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Restate's SDK needs this, and all rivals run on the same Node. */
const OLDEST_NODE = 22;

/** The Node that runs Tutti, if it is new enough. */
export function nodeForRivals(peers: string): string {
  const isRecent = parseInt(process.versions.node) >= OLDEST_NODE;
  return isRecent ? process.execPath : join(peers, 'node', 'bin', 'node');
}

export function installNode(peers: string): void {
  installProgram(nodeForRivals(peers), 'nodejs=24');
}

/** Installs a package of conda-forge that puts a program at `path`, which ends in bin/<name>. */
export function installProgram(path: string, condaPackage: string): void {
  if (existsSync(path)) return;
  const prefix = join(path, '..', '..');
  run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', condaPackage]);
}

export function installPackages(folder: string, packages: string[]): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  const flags = ['--save-exact', '--ignore-scripts', '--no-audit', '--no-fund'];
  run('npm', ['install', '--prefix', folder, ...flags, ...packages]);
}

function run(command: string, parameters: string[]): void {
  try {
    execFileSync(command, parameters, { stdio: 'inherit' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    throw new Error(`This needs ${command}, which is not on the PATH.`, { cause: error });
  }
}
