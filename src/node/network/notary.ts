import { type KeyObject, sign, verify } from 'node:crypto';
import type { Notary } from '../../choreography/voucher.js';
import type { Card } from '../directory/card.js';
import { signingKeyOf } from '../directory/keys.js';

/** Signs and verifies with the organizations' libp2p identities. */
export class KeyNotary implements Notary {
  #partnerKeys = new Map<string, KeyObject>();

  constructor(private readonly signingKey: KeyObject) {}

  setPartners(cards: Card[]): void {
    this.#partnerKeys = new Map(cards.map(({ org, peerId }) => [org, signingKeyOf(peerId)]));
  }

  sign(message: string): Uint8Array {
    return sign(null, Buffer.from(message), this.signingKey);
  }

  verify(org: string, message: string, signature: Uint8Array): boolean {
    const key = this.#partnerKeys.get(org);
    return key !== undefined && verify(null, Buffer.from(message), key, signature);
  }
}
