import {
  createCipheriv,
  createDecipheriv,
  createSecretKey,
  diffieHellman,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import { Envelope, Sealed } from '#proto';
import { encode } from '../../choreography/encode.js';

export const WIRE_VERSION = 1;

const CIPHER = 'aes-256-gcm';
const TAG_BYTES = 16;
/** Far below the 2^32 messages that one key may take with random nonces. */
const ENVELOPES_PER_KEY = 2 ** 24;

interface SaltedKey {
  salt: Buffer;
  key: KeyObject;
}

/**
 * Encrypts envelopes to one partner, and opens that partner's. Each direction's key comes from
 * X25519 and HKDF with a fresh salt. Salts and nonces are random, never counted, so a daemon
 * restored from a backup cannot repeat one.
 */
export class Sealer {
  readonly #secret: Buffer;
  #outbound?: SaltedKey;
  #inbound?: SaltedKey;
  #sealed = 0;

  constructor(
    private readonly own: { peerId: string; key: KeyObject },
    private readonly partner: { peerId: string; key: KeyObject },
  ) {
    this.#secret = diffieHellman({ privateKey: own.key, publicKey: partner.key });
  }

  seal(envelope: Envelope): Uint8Array {
    if (this.#sealed++ % ENVELOPES_PER_KEY === 0) this.#outbound = undefined;
    const { salt, key } = (this.#outbound ??= this.#derive(
      randomBytes(16),
      this.own,
      this.partner,
    ));
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, key, nonce);
    const body = cipher.update(encode(Envelope, envelope));
    const ciphertext = Buffer.concat([body, cipher.final(), cipher.getAuthTag()]);
    return encode(Sealed, { wireVersion: WIRE_VERSION, salt, nonce, ciphertext });
  }

  /** Throws unless the partner sealed exactly these bytes for this organization. */
  open(bytes: Uint8Array): Envelope {
    const { wireVersion, salt, nonce, ciphertext } = Sealed.decode(bytes);
    if (wireVersion !== WIRE_VERSION) {
      throw new Error(`it has wire version ${wireVersion}, and this daemon speaks ${WIRE_VERSION}`);
    }
    if (!this.#inbound?.salt.equals(salt)) {
      this.#inbound = this.#derive(Buffer.from(salt), this.partner, this.own);
    }
    const decipher = createDecipheriv(CIPHER, this.#inbound.key, nonce, {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(ciphertext.subarray(-TAG_BYTES));
    const plaintext = decipher.update(ciphertext.subarray(0, -TAG_BYTES));
    decipher.final();
    return Envelope.decode(plaintext);
  }

  #derive(salt: Buffer, from: { peerId: string }, to: { peerId: string }): SaltedKey {
    const purpose = `tutti envelope ${WIRE_VERSION} from ${from.peerId} to ${to.peerId}`;
    const key = createSecretKey(Buffer.from(hkdfSync('sha256', this.#secret, salt, purpose, 32)));
    return { salt, key };
  }
}
