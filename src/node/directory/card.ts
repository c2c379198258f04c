import { sign, verify } from 'node:crypto';
import { networkInterfaces } from 'node:os';
import { multiaddr } from '@multiformats/multiaddr';
import { messageOf, TuttiError } from '../../api/errors.js';
import { shapeChecker } from '../../schema/shape.js';
import { ORG_NAME, readConfig } from './config.js';
import { peerIdOf, publicKey, publicPart, readKeys, signingKeyOf } from './keys.js';

/** All that a partner needs to reach an organization and to know it. Nothing in it is secret. */
export interface Card {
  tuttiCard: 1;
  org: string;
  peerId: string;
  encryptionKey: string;
  /** Not signed, so that a partner may put a tunnel's or proxy's address here. */
  addresses: string[];
  signature: string;
}

const checkCard = shapeChecker({
  type: 'object',
  required: ['tuttiCard', 'org', 'peerId', 'encryptionKey', 'addresses', 'signature'],
  properties: {
    tuttiCard: { enum: [1] },
    org: ORG_NAME,
    peerId: { type: 'string' },
    encryptionKey: { type: 'string' },
    addresses: { type: 'array', maxItems: 32, items: { type: 'string' } },
    signature: { type: 'string' },
  },
});

export function ownCard(dir: string): Card {
  const { org, listen, announce } = readConfig(dir);
  const keys = readKeys(dir);
  const facts = { org, peerId: peerIdOf(keys), encryptionKey: publicPart(keys.encryption) };
  const signature = sign(null, statement(facts), keys.signing).toString('base64url');
  return { tuttiCard: 1, ...facts, addresses: announce ?? reachableAt(listen), signature };
}

export function parseCard(value: unknown, source: string): Card {
  try {
    const [problem] = checkCard(value);
    if (problem) throw new Error(problem.message);
    const card = value as Card;
    card.addresses.forEach(checkAddress);
    publicKey('X25519', card.encryptionKey);
    const signature = Buffer.from(card.signature, 'base64url');
    if (verify(null, statement(card), signingKeyOf(card.peerId), signature)) return card;
    throw new Error('Its signature does not match, so it has been changed.');
  } catch (error) {
    throw new TuttiError('bad_request', `${source} is not a valid card. ${messageOf(error)}`);
  }
}

export function checkAddress(address: string): void {
  try {
    const protocols = multiaddr(address)
      .getComponents()
      .map(({ name }) => name);
    if (/^(ip[46]|dns[46]?) tcp$/.test(protocols.join(' '))) return;
  } catch {
    // Reported below, with an example.
  }
  const advice = 'Write it as /ip4/127.0.0.1/tcp/7401 or /dns4/HOST/tcp/7401.';
  throw new TuttiError('bad_request', `${JSON.stringify(address)} is no TCP multiaddr. ${advice}`);
}

function statement({
  org,
  peerId,
  encryptionKey,
}: Omit<Card, 'tuttiCard' | 'addresses' | 'signature'>): Buffer {
  return Buffer.from(JSON.stringify(['tutti card', org, peerId, encryptionKey]));
}

/** Nobody can dial "every interface", so the card lists this machine's addresses instead. */
function reachableAt(listen: string): string[] {
  const [, version, port] = /^\/ip([46])\/(?:0\.0\.0\.0|::)(\/.*)$/.exec(listen) ?? [];
  if (port === undefined) return [listen];
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, scopeid }) => family === `IPv${String(version)}` && !scopeid)
    .map(({ address }) => `/ip${String(version)}/${address}${port}`);
}
