import type { FastifyInstance, FastifyReply } from 'fastify';
import type { ChangeRequest, Intervention } from '../../api/operations.js';
import type {
  CaseFilter,
  ClaimRequest,
  Completion,
  ExtendRequest,
  Fault,
  PartnerView,
  PublishRequest,
  StartRequest,
  StatusOptions,
  WorkFilter,
} from '../../api/types.js';
import type { CaseDesk } from '../case-desk.js';
import type { OperationsDesk } from '../operations-desk.js';
import type { SchemaDesk } from '../schema-desk.js';
import type { WorkDesk } from '../work-desk.js';
import { makeRoom } from './back-pressure.js';
import * as shapes from './requests.js';

export interface Desks {
  cases: CaseDesk;
  work: WorkDesk;
  operations: OperationsDesk;
  schemas: SchemaDesk;
  partners: { list(): PartnerView[]; reload(): Promise<void> };
  settings: { reload(): Promise<string[]> };
}

interface OneCase {
  Params: { case: string };
  Querystring: StatusOptions;
}

interface CaseAction extends OneCase {
  Body: Record<string, unknown>;
}

export function addRoutes(app: FastifyInstance, desks: Desks): void {
  const { cases, work, operations, schemas, partners, settings } = desks;
  const body = (shape: object): object => ({ schema: { body: shape } });
  const query = (shape: object): object => ({ schema: { querystring: shape } });

  app.post<{ Body: StartRequest }>('/v1/cases', body(shapes.START), async (request) => {
    const { outcome } = await cases.start(request.body);
    makeRoom(request);
    return outcome;
  });
  app.get<{ Querystring: CaseFilter }>('/v1/cases', query(shapes.CASE_FILTER), (request) =>
    cases.list(request.query),
  );
  app.get<OneCase>('/v1/cases/:case', query(shapes.STATUS), (request) =>
    cases.detail(request.params.case, request.query),
  );
  app.get<OneCase>('/v1/cases/:case/history', query(shapes.HISTORY), async (request) => ({
    items: await cases.history(request.params.case, request.query.at),
  }));

  app.get<OneCase>('/v1/cases/:case/why', ({ params }) => operations.why(params.case));
  for (const [kind, shape] of Object.entries(shapes.ACTIONS)) {
    app.post<CaseAction>(`/v1/cases/:case/${kind}`, body(shape), (request) =>
      operations.intervene(request.params.case, { ...request.body, kind } as Intervention),
    );
  }
  for (const [kind, shape] of Object.entries(shapes.CHANGES)) {
    app.post<CaseAction>(`/v1/cases/:case/${kind}`, body(shape), (request) =>
      operations.change(request.params.case, { ...request.body, kind } as ChangeRequest),
    );
  }
  app.get<{ Querystring: { assignee?: string } }>(
    '/v1/duties',
    query(shapes.DUTIES),
    async (request) => ({
      items: await operations.duties(request.query.assignee),
    }),
  );
  app.post<{ Body: { agent: string; away: boolean } }>(
    '/v1/presence',
    body(shapes.PRESENCE),
    async (request) => ({
      away: await operations.setPresence(request.body.agent, request.body.away),
    }),
  );

  app.get<{ Querystring: WorkFilter }>('/v1/work', query(shapes.WORK_FILTER), (request) =>
    cases.work(request.query),
  );
  app.post<{ Body: ClaimRequest }>('/v1/work/claim', body(shapes.CLAIM), async (request, reply) => {
    const claimed = work.claim(request.body, whenGone(reply));
    makeRoom(request);
    return { items: await claimed };
  });
  app.post<{ Body: { items: Completion[] } }>(
    '/v1/work/complete',
    body(shapes.COMPLETE),
    async (request) => ({
      items: await work.complete(request.body.items),
    }),
  );

  app.post<{ Body: ExtendRequest }>(
    '/v1/work/extend',
    body(shapes.EXTEND),
    async (request, reply) => {
      const extended = work.extend(request.body, whenGone(reply));
      makeRoom(request);
      return { items: await extended };
    },
  );
  app.post<{ Body: { items: Fault[] } }>('/v1/work/fail', body(shapes.FAIL), async (request) => ({
    items: await work.fail(request.body.items),
  }));

  app.get('/v1/schemas', () => ({ items: schemas.list() }));
  app.post<{ Body: PublishRequest }>('/v1/schemas', body(shapes.PUBLISH), (request) =>
    schemas.publish(request.body),
  );
  app.post<{ Body: { schema: string } }>('/v1/schemas/accept', body(shapes.ACCEPT), (request) =>
    schemas.accept(request.body.schema),
  );

  app.post('/v1/settings/reload', async () => ({ needRestart: await settings.reload() }));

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
