/** Installs what rivals need, by package name, into a folder of their own. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Restate's SDK needs this. */
const OLDEST_NODE = 22;

/** The Node that runs Tutti, if it is new enough. */
export function nodeForRivals(peers: string): string {
  const isRecent = parseInt(process.versions.node) >= OLDEST_NODE;
  return isRecent ? process.execPath : join(peers, 'node', 'bin', 'node');
}

export function installNode(peers: string): void {
  if (existsSync(nodeForRivals(peers))) return;
  const prefix = join(peers, 'node');
  run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'nodejs=24']);
}

export function installPackages(folder: string, packages: string[]): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  const flags = ['--save-exact', '--ignore-scripts', '--no-audit', '--no-fund'];
  run('npm', ['install', '--prefix', folder, ...flags, ...packages]);
}

function run(command: string, parameters: string[]): void {
  execFileSync(command, parameters, { stdio: 'inherit' });
}
