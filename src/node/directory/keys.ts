import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type JsonWebKey,
  type KeyObject,
} from 'node:crypto';
import { publicKeyFromRaw } from '@libp2p/crypto/keys';
import { peerIdFromPublicKey, peerIdFromString } from '@libp2p/peer-id';
import { TuttiError } from '../../api/errors.js';
import { readText } from '../text-file.js';
import { pathsIn, writePrivateFile } from './paths.js';

export interface Keys {
  /** Ed25519. It is the libp2p identity, and signs envelopes, cards and the starts of cases. */
  signing: KeyObject;
  /** X25519. Partners encrypt to it. */
  encryption: KeyObject;
}

export function createKeys(dir: string): void {
  const signing = generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' });
  const encryption = generateKeyPairSync('x25519').privateKey.export({ format: 'jwk' });
  writePrivateFile(pathsIn(dir).keys, `${JSON.stringify({ signing, encryption }, null, 2)}\n`);
}

export function readKeys(dir: string): Keys {
  const path = pathsIn(dir).keys;
  const text = readText(path);
  try {
    const keys = JSON.parse(text) as Record<keyof Keys, JsonWebKey>;
    const load = (key: JsonWebKey): KeyObject => createPrivateKey({ key, format: 'jwk' });
    return { signing: load(keys.signing), encryption: load(keys.encryption) };
  } catch {
    // The cause would quote the file.
    throw new TuttiError('bad_request', `${path} is damaged. Restore it from a backup.`);
  }
}

/** The public half of a key, in base64url. */
export function publicPart(key: KeyObject): string {
  return String(key.export({ format: 'jwk' }).x);
}

export function publicKey(curve: 'Ed25519' | 'X25519', x: string): KeyObject {
  return createPublicKey({ key: { kty: 'OKP', crv: curve, x }, format: 'jwk' });
}

export function peerIdOf({ signing }: Keys): string {
  return peerIdFromPublicKey(
    publicKeyFromRaw(Buffer.from(publicPart(signing), 'base64url')),
  ).toString();
}

export function signingKeyOf(peerId: string): KeyObject {
  const { type, publicKey: key } = peerIdFromString(peerId);
  if (type !== 'Ed25519') throw new Error('its peer id is not an Ed25519 key');
  return publicKey('Ed25519', Buffer.from(key.raw).toString('base64url'));
}
