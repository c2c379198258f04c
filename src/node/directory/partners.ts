import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, TuttiError } from '../../api/errors.js';
import { parseJson, readText } from '../text-file.js';
import { type Card, ownCard, parseCard } from './card.js';
import { pathsIn, writePrivateFile } from './paths.js';

export interface PartnerRecord extends Card {
  /** Whether its partitions are accepted without an operator. */
  autoAccept: boolean;
}

/** Each partner has a file of its own, so that a damaged one affects no other. */
export function readPartners(dir: string): { partners: PartnerRecord[]; problems: string[] } {
  const folder = pathsIn(dir).partners;
  const files = existsSync(folder) ? readdirSync(folder) : [];
  const partners = [];
  const problems = [];
  for (const file of files.filter((name) => name.endsWith('.json')).sort()) {
    const path = join(folder, file);
    try {
      const card: Card & { autoAccept?: unknown } = parseCard(
        parseJson(readText(path), path),
        path,
      );
      partners.push({ ...card, autoAccept: card.autoAccept === true });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return { partners, problems };
}

/** Adding a partner again updates its addresses and `autoAccept`. */
export function addPartner(dir: string, card: Card, { autoAccept = false } = {}): PartnerRecord {
  const { tuttiCard, org, peerId, encryptionKey, addresses, signature } = parseCard(card, 'This');
  const own = ownCard(dir);
  if (own.peerId === peerId) throw new TuttiError('conflict', `That is ${org}'s own card.`);
  for (const known of [own, ...readPartners(dir).partners]) {
    // Some file systems do not tell upper case from lower.
    const hasName = known.org.toLowerCase() === org.toLowerCase();
    if (hasName && known.peerId !== peerId) {
      throw new TuttiError('conflict', `"${known.org}" is already known here, with other keys.`);
    }
    if (known.peerId === peerId && known.org !== org) {
      throw new TuttiError('conflict', `These keys are already known here, as "${known.org}".`);
    }
  }
  const record = { tuttiCard, org, peerId, encryptionKey, addresses, signature, autoAccept };
  const folder = pathsIn(dir).partners;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writePrivateFile(join(folder, `${org}.json`), `${JSON.stringify(record, null, 2)}\n`);
  return record;
}
