import { EventEmitter } from 'node:events';
import type { Message } from '@libp2p/gossipsub';
import type { Connection, PeerId } from '@libp2p/interface';
import { peerIdFromString } from '@libp2p/peer-id';
import { multiaddr } from '@multiformats/multiaddr';
import { LRUCache } from 'lru-cache';
import type { Envelope } from '#proto';
import { messageOf, TuttiError } from '../../api/errors.js';
import type { Card } from '../directory/card.js';
import { type Keys, peerIdOf, publicKey } from '../directory/keys.js';
import type { Logger } from '../logger.js';
import { createNode, inboxTopic, type Node } from './libp2p.js';
import { Sealer } from './sealing.js';

const REDIAL_EVERY_MS = 1000;
const DIAL_TIMEOUT_MS = 5000;
/** Two connections that open within this time come from both sides dialling at once. */
const SIMULTANEOUS_MS = 500;

interface Contact {
  card: Card;
  id: PeerId;
  sealer: Sealer;
  isDialling: boolean;
}

interface NetworkEvents {
  envelope: [from: string, envelope: Envelope];
  /** The partner has just become able to hear us, or has ceased to be. */
  connection: [org: string];
}

/** Carries envelopes to and from partners, best effort. Reliability is the channel's job. */
export class Network extends EventEmitter<NetworkEvents> {
  readonly #peerId: string;
  readonly #byOrg = new Map<string, Contact>();
  readonly #byPeerId = new Map<string, Contact>();
  readonly #recentWarnings = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });
  #node?: Node;
  #redialler?: NodeJS.Timeout;

  constructor(
    private readonly keys: Keys,
    private readonly log: Logger,
  ) {
    super();
    this.#peerId = peerIdOf(keys);
  }

  setPartners(cards: Card[]): void {
    this.#byOrg.clear();
    this.#byPeerId.clear();
    for (const card of cards) {
      try {
        const sealer = new Sealer(
          { peerId: this.#peerId, key: this.keys.encryption },
          { peerId: card.peerId, key: publicKey('X25519', card.encryptionKey) },
        );
        const contact = { card, id: peerIdFromString(card.peerId), sealer, isDialling: false };
        this.#byOrg.set(card.org, contact);
        this.#byPeerId.set(card.peerId, contact);
      } catch (error) {
        this.#warn(`The encryption key of ${card.org} is not usable: ${messageOf(error)}`);
      }
    }
    this.#dialAll();
  }

  async start(listen: string): Promise<void> {
    const node = await createNode({
      signingKey: this.keys.signing,
      listen: [listen],
      admits: (peer) => this.#admits(peer),
    });
    const { pubsub } = node.services;
    node.addEventListener('connection:open', ({ detail }) => this.#replaceOlder(detail));
    node.addEventListener('peer:disconnect', ({ detail }) =>
      this.#announce(detail, 'Disconnected from'),
    );
    pubsub.addEventListener('message', ({ detail }) => this.#receive(detail));
    pubsub.addEventListener('subscription-change', ({ detail: { peerId, subscriptions } }) => {
      const contact = this.#byPeerId.get(peerId.toString());
      if (!contact || !subscriptions.some(({ topic }) => topic === inboxTopic(contact.card.peerId)))
        return;
      this.#announce(peerId, 'Connected to');
    });

    try {
      await node.start();
    } catch (error) {
      const cause =
        /listen (E[A-Z]+: [a-z ]*[a-z])/.exec(messageOf(error))?.[1] ?? messageOf(error);
      throw new TuttiError('conflict', `Cannot listen for partners on ${listen}: ${cause}.`);
    }
    pubsub.subscribe(inboxTopic(this.#peerId));
    this.#node = node;
    // libp2p gives up on a peer after five tries, so this redials for ever instead.
    this.#redialler = setInterval(() => this.#dialAll(), REDIAL_EVERY_MS);
    this.#dialAll();
  }

  send(org: string, envelope: Envelope): void {
    const contact = this.#byOrg.get(org);
    if (!contact || !this.#node) return;
    const sealed = contact.sealer.seal(envelope);
    // It fails while the partner is away. The channel will send again.
    this.#node.services.pubsub
      .publish(inboxTopic(contact.card.peerId), sealed)
      .catch(() => undefined);
  }

  /** Gossipsub never reopens a stream that closed on a live connection. A new connection does. */
  reconnect(org: string): void {
    const contact = this.#byOrg.get(org);
    for (const connection of contact ? (this.#node?.getConnections(contact.id) ?? []) : []) {
      connection.abort(new Error('the partner has stopped answering'));
    }
  }

  async stop(): Promise<void> {
    const node = this.#node;
    this.#node = undefined;
    clearInterval(this.#redialler);
    await node?.stop();
  }

  #admits(peer: PeerId): boolean {
    const isPartner = this.#byPeerId.has(peer.toString());
    if (!isPartner)
      this.#warn(`Refused a connection from ${peer.toString()}, which is not a partner.`);
    return isPartner;
  }

  #receive(message: Message): void {
    const contact = message.type === 'signed' && this.#byPeerId.get(message.from.toString());
    if (!contact) return;
    let envelope;
    try {
      envelope = contact.sealer.open(message.data);
    } catch (error) {
      this.#warn(`Refused an envelope from ${contact.card.org}: ${messageOf(error)}.`);
      return;
    }
    this.emit('envelope', contact.card.org, envelope);
  }

  /** A partner that has restarted hears no subscriptions while its dead connection is listed. */
  #replaceOlder(fresh: Connection): void {
    for (const other of this.#node?.getConnections(fresh.remotePeer) ?? []) {
      const isOlder = other.timeline.open < fresh.timeline.open - SIMULTANEOUS_MS;
      if (isOlder) other.abort(new Error('the partner has connected anew'));
    }
  }

  #dialAll(): void {
    for (const contact of this.#byOrg.values()) void this.#dial(contact);
  }

  async #dial(contact: Contact): Promise<void> {
    const { org, peerId, addresses } = contact.card;
    const node = this.#node;
    if (!node || contact.isDialling || addresses.length === 0) return;
    if (node.getConnections(contact.id).length > 0) return;
    contact.isDialling = true;
    try {
      const targets = addresses.map((address) => multiaddr(`${address}/p2p/${peerId}`));
      await node.dial(targets, { signal: AbortSignal.timeout(DIAL_TIMEOUT_MS) });
    } catch (error) {
      if (this.#node) this.#warn(`Cannot reach ${org}, and will keep trying: ${messageOf(error)}`);
    } finally {
      contact.isDialling = false;
    }
  }

  #announce(peer: PeerId, what: string): void {
    const org = this.#byPeerId.get(peer.toString())?.card.org;
    if (org === undefined) return;
    this.log.info({ partner: org }, `${what} ${org}.`);
    this.emit('connection', org);
  }

  #warn(message: string): void {
    if (this.#recentWarnings.has(message)) return;
    this.#recentWarnings.set(message, true);
    this.log.warn({}, message);
  }
}
