import type { Frame } from '#proto';
import { ROOT, type Scope } from './case/scope.js';

/** What a frame holds beside its message. */
const CARGO = ['caseId', 'header', 'values', '$unknowns'] as const;

export type MessageKind = Exclude<keyof Frame.$Properties, (typeof CARGO)[number]>;
export type Body<Kind extends MessageKind> = NonNullable<Frame[Kind]>;

/** What one agent says to another, whether in a frame or within one organization. */
export interface Message<Kind extends MessageKind = MessageKind> {
  kind: Kind;
  body: Body<Kind>;
}

/** Throws if there are several. */
export function messageIn(frame: Frame): Message | undefined {
  let message: Message | undefined;
  for (const key of Object.keys(frame)) {
    if ((CARGO as readonly string[]).includes(key)) continue;
    if (message) throw new Error('it holds more than one message');
    message = { kind: key as MessageKind, body: frame[key as MessageKind] as Body<MessageKind> };
  }
  return message;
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
