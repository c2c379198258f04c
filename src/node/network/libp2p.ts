import '../polyfills.js';
import { type KeyObject, sign } from 'node:crypto';
import { privateKeyFromRaw } from '@libp2p/crypto/keys';
import { type GossipSub, gossipsub } from '@libp2p/gossipsub';
import { identify } from '@libp2p/identify';
import type { Libp2p, PeerId, PrivateKey, StreamMuxerFactory } from '@libp2p/interface';
import { tcp } from '@libp2p/tcp';
import { tls } from '@libp2p/tls';
import { yamux } from '@libp2p/yamux';
import { createLibp2p } from 'libp2p';

/** Gossipsub forgets a peer that sends more, so this stays well above the largest envelope. */
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

export type Node = Libp2p<{ pubsub: GossipSub }>;

export interface NodeOptions {
  signingKey: KeyObject;
  listen: string[];
  admits: (peer: PeerId) => boolean;
}

export function inboxTopic(peerId: string): string {
  return `tutti/inbox/${peerId}`;
}

/** A node with no discovery of any kind: it talks to the peers that it is told to dial or admit. */
export function createNode({ signingKey, listen, admits }: NodeOptions): Promise<Node> {
  const denies = (peer: PeerId): boolean => !admits(peer);
  return createLibp2p({
    start: false,
    privateKey: privateKeyOf(signingKey),
    addresses: { listen },
    transports: [tcp()],
    connectionEncrypters: [tls()],
    streamMuxers: [() => inWholeFrames(yamux()())],
    connectionGater: {
      denyDialPeer: denies,
      denyInboundEncryptedConnection: denies,
      denyOutboundEncryptedConnection: denies,
    },
    // The defaults, 5 a second from one address, refuse partners that restart together.
    connectionManager: { inboundConnectionThreshold: 100, maxIncomingPendingConnections: 100 },
    services: {
      identify: identify(),
      pubsub: gossipsub({
        maxInboundDataLength: MAX_MESSAGE_BYTES,
        // Partners behind one address, loopback included, would otherwise be scored as an attack.
        scoreParams: { IPColocationFactorWeight: 0 },
        tagMeshPeers: false,
        // The channel repairs losses itself, so gossip has no need to keep envelopes for seconds.
        mcacheLength: 1,
        mcacheGossip: 1,
        seenTTL: 10_000,
        idontwantMinDataSize: Infinity,
      }),
    },
  });
}

/** The library's own `sign` imports the key anew each time, which takes as long as signing. */
function privateKeyOf(signingKey: KeyObject): PrivateKey {
  const { d, x } = signingKey.export({ format: 'jwk' });
  const raw = Buffer.concat([d, x].map((half) => Buffer.from(String(half), 'base64url')));
  const key = privateKeyFromRaw(raw);
  key.sign = (data) => sign(null, data.subarray(), signingKey);
  return key;
}

/** TLS would send a frame's header at once, and its body a turn of the event loop later. */
function inWholeFrames(muxers: StreamMuxerFactory): StreamMuxerFactory {
  return {
    protocol: muxers.protocol,
    createStreamMuxer(connection) {
      const send = connection.send.bind(connection);
      connection.send = (frame) => send(frame.subarray());
      return muxers.createStreamMuxer(connection);
    },
  };
}
