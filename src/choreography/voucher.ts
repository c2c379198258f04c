/**
 * The initiator vouches for a case's header, so that any partner's frame can open the case while
 * the initiator is down. One signature, over a Merkle root, covers all the starts of a turn.
 */
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Header } from '#proto';

export interface Notary {
  sign(message: string): Uint8Array;
  verify(org: string, message: string, signature: Uint8Array): boolean;
}

export type Opening = Pick<Header, 'deployment' | 'key' | 'startedAt'> & { caseId: string };

const MAX_HEIGHT = 32;

export class Vouchers {
  readonly #verified = new LRUCache<string, true>({ max: 1000 });

  constructor(private readonly notary: Notary) {}

  issue(openings: Opening[]): Header[] {
    if (openings.length === 0) return [];
    const levels: string[][] = [];
    let level = openings.map(leafHash);
    while (level.length > 1) {
      levels.push(level);
      level = level.flatMap((left, index, all) =>
        index % 2 ? [] : pairHash(left, all[index + 1] ?? ''),
      );
    }
    const signature = this.notary.sign(statement(level[0] ?? ''));
    return openings.map(({ deployment, key, startedAt }, leaf) => {
      const siblings = levels.map((hashes, height) => hashes[(leaf >> height) ^ 1] ?? '');
      return { deployment, key, startedAt, leaf, siblings, signature };
    });
  }

  isGenuine(caseId: string, header: Header, initiator: string): boolean {
    const { deployment, key, startedAt, leaf, siblings, signature } = header;
    if (siblings.length > MAX_HEIGHT) return false;
    const root = siblings.reduce(
      (own, other, height) => ((leaf >> height) & 1 ? pairHash(other, own) : pairHash(own, other)),
      leafHash({ caseId, deployment, key, startedAt }),
    );
    // The signature is part of what is remembered, since it is passed on to other partners.
    const proof = `${initiator} ${root} ${Buffer.from(signature).toString('base64')}`;
    if (this.#verified.has(proof)) return true;
    if (!this.notary.verify(initiator, statement(root), signature)) return false;
    this.#verified.set(proof, true);
    return true;
  }
}

function statement(root: string): string {
  return `tutti starts cases ${root}`;
}

function leafHash({ caseId, deployment, key, startedAt }: Opening): string {
  return hash('sha256', JSON.stringify([caseId, deployment, key, startedAt]), 'base64url');
}

function pairHash(left: string, right: string): string {
  return hash('sha256', `${left} ${right}`, 'base64url');
}
