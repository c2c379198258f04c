import type { Completion } from '../../api/types.js';
import type { WorkCall } from '../../choreography/turn.js';
import type { Outcome } from '../../client/handler-run.js';
import type { Binding } from './bindings.js';
import type { Secrets } from './secrets.js';
import { Deferral, RetryLater } from './signals.js';

/** What to tell the task agent. */
export function callFor(outcome: Outcome, { kind, secrets }: Binding): WorkCall {
  const isOutside = kind !== 'handler';
  if ('completion' in outcome) {
    const { completion } = outcome;
    const call = { kind: 'complete', id: completion.id, completion, byHandler: true } as const;
    return isOutside ? { ...call, loose: { secret: secretFieldsOf(completion, secrets) } } : call;
  }
  const { fault, cause } = outcome;
  const { id, attempt } = fault;
  if (cause instanceof Deferral) return { kind: 'defer', id, attempt, leaseMs: cause.leaseMs };
  const retryAfterMs = cause instanceof RetryLater ? cause.afterMs : undefined;
  // Another program can fail half way, or succeed without being heard.
  return { kind: 'fault', ...fault, retryAfterMs, isInDoubt: isOutside };
}

function secretFieldsOf({ output = {} }: Completion, secrets: Secrets): string[] {
  return typeof output === 'object'
    ? Object.keys(output).filter((name) => secrets.isIn(output[name]))
    : [];
}
