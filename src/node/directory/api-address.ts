import { existsSync } from 'node:fs';
import { parse } from 'yaml';
import { messageOf, TuttiError } from '../../api/errors.js';
import { readText } from '../text-file.js';
import { pathsIn } from './paths.js';

export interface HostAndPort {
  host: string;
  port: number;
}

const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export function parseHostAndPort(text: string): HostAndPort {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text) ?? [];
  const host = bracketed ?? plain;
  if (host !== undefined && Number(port) < 65536) return { host, port: Number(port) };
  throw new TuttiError('bad_request', `"${text}" is no API address. Write it as 127.0.0.1:7400.`);
}

export function formatHostAndPort({ host, port }: HostAndPort): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

export function readConfigText(dir: string): string {
  const { config } = pathsIn(dir);
  if (existsSync(config)) return readText(config);
  const advice = 'Run "tutti init", or give the right one with --dir.';
  throw new TuttiError('not_found', `${dir} is not the directory of an organization. ${advice}`);
}

export function readToken(dir: string): string {
  const { token: path } = pathsIn(dir);
  const token = readText(path).trim();
  if (token.length >= 16) return token;
  throw new TuttiError('bad_request', `${path} must hold a token of at least 16 characters.`);
}

/** How to reach the daemon of a directory. It checks no more than it needs, so as to be quick. */
export function apiAccess(dir: string): { url: string; token: string } {
  const text = readConfigText(dir);
  try {
    const { host, port } = parseHostAndPort(
      String((parse(text, { prettyErrors: false }) as { api?: unknown }).api),
    );
    const url = `http://${formatHostAndPort({ host: LOOPBACK_FOR[host] ?? host, port })}`;
    return { url, token: readToken(dir) };
  } catch (error) {
    if (error instanceof TuttiError) throw error;
    throw new TuttiError('bad_request', `${pathsIn(dir).config}: ${messageOf(error)}`);
  }
}
