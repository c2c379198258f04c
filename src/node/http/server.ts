import { hash, timingSafeEqual } from 'node:crypto';
import { Ajv } from 'ajv';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import { ERROR_STATUS, messageOf, TuttiError } from '../../api/errors.js';
import { parseHostAndPort } from '../directory/api-address.js';
import type { Logger } from '../logger.js';
import { decodeText, parseJson } from '../text-file.js';
import { applyBackPressure } from './back-pressure.js';
import { addRoutes, type Desks } from './routes.js';

const MAX_BODY_BYTES = 16 * 1024 * 1024;

export interface ApiOptions {
  address: string;
  token: string;
  desks: Desks;
  /** Why the daemon cannot do its work just now, if it cannot. */
  trouble: () => string | undefined;
  log: Logger;
}

export async function startApi({
  address,
  token,
  desks,
  trouble,
  log,
}: ApiOptions): Promise<FastifyInstance> {
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    // For sending a request, which holds room in a gate meanwhile. Its answer may take any time.
    requestTimeout: 60_000,
    // A key of the greatest length, with each character escaped.
    routerOptions: { maxParamLength: 4096 },
    frameworkErrors: (error, _request, reply) =>
      refuse(reply, new TuttiError('bad_request', error.message)),
  });
  readBodiesAsJson(app);
  requireToken(app, token);
  applyBackPressure(app);
  app.setNotFoundHandler(({ method, url }, reply) => {
    refuse(reply, new TuttiError('not_found', `The API has no ${method} ${url}.`));
  });
  app.setErrorHandler((error: FastifyError | TuttiError, _request, reply) => {
    const refusal = asRefusal(error);
    if (refusal.code === 'internal')
      log.error({ err: error }, `A request failed: ${error.message}`);
    refuse(reply, refusal);
  });
  app.get('/health', () => {
    const reason = trouble();
    if (reason !== undefined) throw new TuttiError('unavailable', reason);
    return { status: 'ready' };
  });
  addRoutes(app, desks);

  try {
    await app.listen({ ...parseHostAndPort(address), backlog: 4096 });
  } catch (error) {
    throw new TuttiError('conflict', `Cannot serve the API on ${address}: ${messageOf(error)}.`);
  }
  return app;
}

/** Whatever their declared type, so that a plain `curl -d` works. */
function readBodiesAsJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes, done) => {
    try {
      done(null, parseJson(decodeText(bytes as Buffer, 'The body') || '{}', 'The body'));
    } catch (error) {
      done(error as Error);
    }
  });
  app.addHook('preValidation', (request, _reply, done) => {
    request.body ??= {};
    dropNulls(request.body);
    done();
  });
  // Fastify's own validator would turn 5 into "5" and drop unknown keys without a word.
  const [exact, coercing] = [new Ajv({ strictTypes: false }), new Ajv({ coerceTypes: true })];
  app.setValidatorCompiler(({ schema, httpPart }) =>
    (httpPart === 'body' ? exact : coercing).compile(schema),
  );
}

/** Many serializers write null for what is absent. Only the `value` of a field can mean it. */
function dropNulls(body: unknown, depth = 0): void {
  if (typeof body !== 'object' || body === null || depth > 3) return;
  for (const [key, member] of Object.entries(body)) {
    if (member === null && key !== 'value') Reflect.deleteProperty(body, key);
    else if (Array.isArray(body) || key === 'items' || key === 'error')
      dropNulls(member, depth + 1);
  }
}

function requireToken(app: FastifyInstance, token: string): void {
  const expected = hash('sha256', token, 'buffer');
  app.addHook('onRequest', (request, _reply, done) => {
    const given = request.headers.authorization?.replace(/^bearer +/i, '') ?? '';
    if (
      timingSafeEqual(hash('sha256', given, 'buffer'), expected) ||
      request.routeOptions.url === '/health'
    )
      done();
    else
      done(
        new TuttiError('unauthorized', 'Send "Authorization: Bearer" with the text of api.token.'),
      );
  });
}

function asRefusal(error: FastifyError | TuttiError): TuttiError {
  if (error instanceof TuttiError) return error;
  const { statusCode = 500, message, validation } = error;
  if (statusCode === 413)
    return new TuttiError('too_large', `The body is over ${MAX_BODY_BYTES} bytes.`);
  const { additionalProperty, allowedValues } = validation?.[0]?.params ?? {};
  const detail = additionalProperty ?? allowedValues;
  const explained = detail === undefined ? message : `${message}: ${JSON.stringify(detail)}`;
  return new TuttiError(statusCode < 500 ? 'bad_request' : 'internal', explained);
}

function refuse(reply: FastifyReply, error: TuttiError): void {
  if (error.retryable) reply.header('retry-after', '1');
  reply.code(ERROR_STATUS[error.code]).send({ error: error.toJSON() });
}
