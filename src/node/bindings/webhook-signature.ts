import { createHmac } from 'node:crypto';

/** The key of a secret as Standard Webhooks writes it. */
export function signingKeyOf(secret: string): Buffer {
  const [, base64] = /^(?:whsec_)?([A-Za-z0-9+/]{22,}={0,2})$/.exec(secret) ?? [];
  if (base64 !== undefined) return Buffer.from(base64, 'base64');
  throw new Error('Its secret must be "whsec_" and 16 or more random bytes in base64.');
}

export function signatureHeaders(
  key: Buffer,
  workId: string,
  body: string,
): Record<string, string> {
  // The standard joins what it signs with full stops, and so allows none in the id.
  const id = workId.replaceAll('.', '_');
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
}
