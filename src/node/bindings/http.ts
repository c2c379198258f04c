import http from 'node:http';
import https from 'node:https';
import { messageOf } from '../../api/errors.js';
import type { Handler, HandlerContext } from '../../api/handlers.js';
import { durationMs } from '../../schema/duration.js';
import { outputOf, payloadOf, readAnswer, report } from './exchange.js';
import type { Secrets } from './secrets.js';
import type { HttpSettings } from './settings.js';
import { Deferral, RetryLater } from './signals.js';
import { checkTemplate, fillTemplate } from './url-template.js';
import { signatureHeaders, signingKeyOf } from './webhook-signature.js';

const ACCEPTED = 202;
const LONGEST_RETRY_AFTER_MS = 24 * 3_600_000;

/** Does a task by calling a service. Throws if the settings cannot work. */
export function httpHandler(settings: HttpSettings, secrets: Secrets): Handler {
  const { method = 'POST', send, errors = {}, completeWithin = 'PT1H' } = settings;
  const template = secrets.expand(settings.url);
  checkTemplate(template);
  const given = secrets.expandAll(settings.headers);
  for (const [name, value] of Object.entries(given)) http.validateHeaderValue(name, value);
  const key =
    settings.secret === undefined ? undefined : signingKeyOf(secrets.expand(settings.secret));

  return async (input: Record<string, unknown>, context) => {
    const body = method === 'GET' ? '' : payloadOf(input, context, send);
    const signature = key && signatureHeaders(key, context.id, body);
    const headers = { ...headersFor(context, body), ...given, ...signature };
    const url = fillTemplate(template, input);
    const { response, answer } = await exchange(
      url,
      { method, headers, signal: context.signal },
      body,
    ).catch((error: unknown) => {
      throw new Error(report('the call failed', causeOf(error), secrets));
    });

    const { statusCode: status = 0 } = response;
    if (status === ACCEPTED) throw new Deferral(durationMs(completeWithin));
    if (status < 300) return outputOf(answer);
    const message = report(`the service answered ${status}`, answer.toString(), secrets);
    const code = errors[status];
    if (code !== undefined) context.fail(code, message);
    throw new RetryLater(message, waitAskedFor(response.headers['retry-after']));
  };
}

function headersFor(
  { id, case: caseId, task, attempt, undoes }: HandlerContext,
  body: string,
): http.OutgoingHttpHeaders {
  return {
    accept: 'application/json',
    ...(body !== '' && {
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(body),
    }),
    'idempotency-key': id,
    'tutti-case': caseId,
    'tutti-task': encodeURIComponent(task),
    'tutti-attempt': attempt,
    ...(undoes && { 'tutti-undoes': undoes.id, 'tutti-undoes-outcome': undoes.outcome }),
  };
}

/** It follows no redirect, which could take the secrets elsewhere. */
async function exchange(
  url: URL,
  options: http.RequestOptions,
  body: string,
): Promise<{ response: http.IncomingMessage; answer: Buffer }> {
  const { request } = url.protocol === 'https:' ? https : http;
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on('error', reject).end(body);
  });
  const { statusCode = 0 } = response;
  // Any other status says all that is needed, whatever becomes of its body.
  const needsBody = statusCode < 300 && statusCode !== ACCEPTED;
  const reading = readAnswer(response);
  return { response, answer: await (needsBody ? reading : reading.catch(() => Buffer.alloc(0))) };
}

/** A host with several addresses fails with one error for each, and no message of its own. */
function causeOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

/** In seconds, or as a date. */
function waitAskedFor(retryAfter = '0'): number {
  const ms = /^\d+$/.test(retryAfter)
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter) - Date.now();
  return Math.min(ms || 0, LONGEST_RETRY_AFTER_MS);
}
