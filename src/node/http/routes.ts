import type { FastifyInstance, FastifyReply } from 'fastify';
import type {
  CaseFilter,
  ClaimRequest,
  Completion,
  PartnerView,
  PublishRequest,
  StartRequest,
  WorkFilter,
} from '../../api/types.js';
import type { CaseDesk } from '../case-desk.js';
import type { SchemaDesk } from '../schema-desk.js';
import type { WorkDesk } from '../work-desk.js';
import * as shapes from './requests.js';

export interface Desks {
  cases: CaseDesk;
  work: WorkDesk;
  schemas: SchemaDesk;
  partners: { list(): PartnerView[]; reload(): Promise<void> };
}

interface OneCase {
  Params: { case: string };
  Querystring: { waitMs?: number };
}

export function addRoutes(app: FastifyInstance, { cases, work, schemas, partners }: Desks): void {
  const body = (shape: object): object => ({ schema: { body: shape } });
  const query = (shape: object): object => ({ schema: { querystring: shape } });

  app.post<{ Body: StartRequest }>('/v1/cases', body(shapes.START), (request) =>
    cases.start(request.body),
  );
  app.get<{ Querystring: CaseFilter }>('/v1/cases', query(shapes.CASE_FILTER), (request) =>
    cases.list(request.query),
  );
  app.get<OneCase>('/v1/cases/:case', query(shapes.WAIT), (request) =>
    cases.detail(request.params.case, request.query.waitMs),
  );
  app.get<OneCase>('/v1/cases/:case/history', async ({ params }) => ({
    items: await cases.history(params.case),
  }));
  app.post<OneCase>('/v1/cases/:case/cancel', ({ params }) => cases.cancel(params.case));
  app.post<OneCase>('/v1/cases/:case/retry', ({ params }) => cases.retry(params.case));

  app.get<{ Querystring: WorkFilter }>('/v1/work', query(shapes.WORK_FILTER), (request) =>
    cases.work(request.query),
  );
  app.post<{ Body: ClaimRequest }>(
    '/v1/work/claim',
    body(shapes.CLAIM),
    async (request, reply) => ({
      items: await work.claim(request.body, whenGone(reply)),
    }),
  );
  app.post<{ Body: { items: Completion[] } }>(
    '/v1/work/complete',
    body(shapes.COMPLETE),
    async (request) => ({
      items: await work.complete(request.body.items),
    }),
  );

  app.get('/v1/schemas', () => ({ items: schemas.list() }));
  app.post<{ Body: PublishRequest }>('/v1/schemas', body(shapes.PUBLISH), (request) =>
    schemas.publish(request.body),
  );
  app.post<{ Body: { schema: string } }>('/v1/schemas/accept', body(shapes.ACCEPT), (request) =>
    schemas.accept(request.body.schema),
  );

  app.get('/v1/partners', () => ({ items: partners.list() }));
  app.post('/v1/partners/reload', async () => {
    await partners.reload();
    return { items: partners.list() };
  });
}

/** Aborts if the caller hangs up before it has its answer. */
function whenGone({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  raw.once('close', () => {
    if (!raw.writableEnded) controller.abort();
  });
  return controller.signal;
}
