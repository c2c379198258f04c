import type { Frame } from '#proto';
import { ROOT, type Scope } from './case/scope.js';

export type MessageKind = NonNullable<Frame['body']>;
export type Body<Kind extends MessageKind> = NonNullable<Frame[Kind]>;

/** What one agent says to another, whether in a frame or within one organization. */
export interface Message<Kind extends MessageKind = MessageKind> {
  kind: Kind;
  body: Body<Kind>;
}

export function messageIn(frame: Frame): Message | undefined {
  const kind = frame.body;
  return kind && { kind, body: frame[kind] as Body<MessageKind> };
}

export function scopeOf(body: Body<MessageKind>): Scope {
  if ('ref' in body) return body.ref.scope;
  return 'scope' in body ? body.scope : ROOT;
}

/** Whether a frame can move the case on. Counting these tells when a paused case has come to rest. */
export function isTraffic({
  values,
  order,
  report,
  inquiry,
  account,
  refusal,
}: Frame.$Properties): boolean {
  return !!values?.length || !(order ?? report ?? inquiry ?? account ?? refusal);
}
