import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { type ErrorBody, messageOf, TuttiError } from '../api/errors.js';
import type {
  Actor,
  ChangeReport,
  ChangeRequest,
  DutyView,
  Intervention,
  Why,
} from '../api/operations.js';
import type {
  CaseDetail,
  CaseFilter,
  CaseStatus,
  CaseSummary,
  ClaimedItem,
  ClaimRequest,
  Completion,
  CompletionAnswer,
  ExtendRequest,
  Fault,
  HistoryEvent,
  Page,
  PartnerView,
  PublishRequest,
  SchemaView,
  StartRequest,
  StatusOptions,
  WorkFilter,
  WorkItem,
} from '../api/types.js';

export interface ClientOptions {
  /** Such as `http://127.0.0.1:7400`. */
  url: string;
  /** The text of the organization's `api.token`. */
  token: string;
}

/** A daemon's HTTP API. Each method rejects with a TuttiError. A case is named by its id or key. */
export class Client {
  readonly #url: string;
  readonly #authorization: string;

  constructor({ url, token }: ClientOptions) {
    this.#url = url.replace(/\/$/, '');
    this.#authorization = `Bearer ${token.trim()}`;
  }

  async isReady(): Promise<boolean> {
    return this.#call('GET', '/health').then(
      () => true,
      () => false,
    );
  }

  start(request: StartRequest): Promise<CaseStatus> {
    return this.#call('POST', '/v1/cases', request);
  }

  status(reference: string, options: StatusOptions = {}): Promise<CaseDetail> {
    return this.#call('GET', casePath(reference) + queryOf(options));
  }

  history(reference: string, options: { at?: string } = {}): Promise<HistoryEvent[]> {
    return this.#items('GET', `${casePath(reference)}/history${queryOf(options)}`);
  }

  /** Asks the partners too, and names those that cannot be reached. */
  why(reference: string): Promise<Why> {
    return this.#call('GET', `${casePath(reference)}/why`);
  }

  cancel(reference: string, actor: Actor = {}): Promise<CaseDetail> {
    return this.intervene(reference, { kind: 'cancel', ...actor });
  }

  /** Retries, skips, corrects and so on, by the action's `kind`. */
  intervene(reference: string, { kind, ...request }: Intervention): Promise<CaseDetail> {
    return this.#call('POST', `${casePath(reference)}/${kind}`, request);
  }

  /** Rolls a case back or migrates it. Without `apply`, it only says what that would do. */
  change(reference: string, { kind, ...request }: ChangeRequest): Promise<ChangeReport> {
    return this.#call('POST', `${casePath(reference)}/${kind}`, request);
  }

  /** The work and incidents that are assigned to somebody. */
  duties(filter: { assignee?: string } = {}): Promise<DutyView[]> {
    return this.#items('GET', `/v1/duties${queryOf(filter)}`);
  }

  /** Answers with all who are away. */
  setPresence(agent: string, away: boolean): Promise<{ away: string[] }> {
    return this.#call('POST', '/v1/presence', { agent, away });
  }

  cases(filter: CaseFilter = {}): Promise<Page<CaseSummary>> {
    return this.#call('GET', `/v1/cases${queryOf(filter)}`);
  }

  /** Work that is offered and not yet claimed. */
  work(filter: WorkFilter = {}): Promise<Page<WorkItem>> {
    return this.#call('GET', `/v1/work${queryOf(filter)}`);
  }

  claim(request: ClaimRequest = {}, signal?: AbortSignal): Promise<ClaimedItem[]> {
    return this.#items('POST', '/v1/work/claim', request, signal);
  }

  /** Answers for each item, in order: one that is refused does not affect the others. */
  complete(items: Completion[]): Promise<CompletionAnswer[]> {
    return this.#items('POST', '/v1/work/complete', { items });
  }

  /** An item that has been withdrawn answers with that error. */
  extend(request: ExtendRequest, signal?: AbortSignal): Promise<CompletionAnswer[]> {
    return this.#items('POST', '/v1/work/extend', request, signal);
  }

  /** Gives work back after a technical fault, to be tried again under its retry policy. */
  fail(items: Fault[]): Promise<CompletionAnswer[]> {
    return this.#items('POST', '/v1/work/fail', { items });
  }

  schemas(): Promise<SchemaView[]> {
    return this.#items('GET', '/v1/schemas');
  }

  publish(request: PublishRequest): Promise<SchemaView> {
    return this.#call('POST', '/v1/schemas', request);
  }

  accept(schema: string): Promise<SchemaView> {
    return this.#call('POST', '/v1/schemas/accept', { schema });
  }

  partners(): Promise<PartnerView[]> {
    return this.#items('GET', '/v1/partners');
  }

  /** Makes the daemon read the partners in its directory again. */
  reloadPartners(): Promise<PartnerView[]> {
    return this.#items('POST', '/v1/partners/reload');
  }

  /** Makes the daemon read its settings and secrets again. Rejects, changing nothing, if they are wrong. */
  reloadSettings(): Promise<{ needRestart: string[] }> {
    return this.#call('POST', '/v1/settings/reload');
  }

  async #items<Item>(
    method: string,
    path: string,
    body?: object,
    signal?: AbortSignal,
  ): Promise<Item[]> {
    return (await this.#call<Page<Item>>(method, path, body, signal)).items;
  }

  async #call<Answer>(
    method: string,
    path: string,
    body?: object,
    signal?: AbortSignal,
  ): Promise<Answer> {
    const { status, answer } = await this.#exchange(
      method,
      path,
      body && JSON.stringify(body),
      signal,
    );
    if (status < 300) return answer as Answer;
    const { code = 'unavailable', message = `${this.#url} answered with status ${status}.` } =
      (answer as { error?: Partial<ErrorBody> }).error ?? {};
    throw new TuttiError(code, message);
  }

  /** Not fetch, which gives up on a long wait and refuses some ports. */
  async #exchange(
    method: string,
    path: string,
    body?: string,
    signal?: AbortSignal,
  ): Promise<{ status: number; answer: unknown }> {
    const { request } = this.#url.startsWith('https:') ? https : http;
    const headers = { authorization: this.#authorization, 'content-type': 'application/json' };
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        request(this.#url, { method, path, headers, signal }, resolve)
          .on('error', reject)
          .end(body);
      });
      return { status: response.statusCode ?? 500, answer: JSON.parse(await text(response)) };
    } catch (error) {
      throw new TuttiError(
        'unavailable',
        `No daemon answers at ${this.#url} (${messageOf(error)}). Is "tutti daemon" running?`,
      );
    }
  }
}

function casePath(reference: string): string {
  return `/v1/cases/${encodeURIComponent(reference)}`;
}

function queryOf(parameters: object): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return `?${new URLSearchParams(given as [string, string][]).toString()}`;
}
