/** JSON over keep-alive HTTP on loopback. It is bare, since it shares the cores with the engine. */
import { Agent, createServer, type IncomingMessage, request } from 'node:http';

export const LOOPBACK = '127.0.0.1';

export interface Endpoint {
  port: number;
  token?: string;
}

/** An answer that is no success. */
export class Refusal extends Error {
  constructor(
    path: string,
    readonly response: IncomingMessage,
    body: string,
  ) {
    super(`POST ${path} gave ${response.statusCode}: ${body}`);
  }
}

const agent = new Agent({ keepAlive: true, maxFreeSockets: 2048 });

export async function post<Answer>(
  { port, token }: Endpoint,
  path: string,
  value: unknown,
): Promise<Answer> {
  const headers = {
    'content-type': 'application/json',
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request({ host: LOOPBACK, port, path, method: 'POST', agent, headers }, resolve)
      .on('error', reject)
      .end(JSON.stringify(value));
  });
  const body = await bodyOf(response);
  const { statusCode = 500 } = response;
  if (statusCode >= 300) throw new Refusal(path, response, body);
  return JSON.parse(body) as Answer;
}

export function serve(port: number, answer: (question: never) => unknown): void {
  createServer({ keepAliveTimeout: 120_000 }, (incoming, response) => {
    bodyOf(incoming)
      .then((body) => answer(JSON.parse(body) as never))
      .then((result) => response.end(JSON.stringify(result)))
      .catch((error: unknown) => response.writeHead(500).end(String(error)));
  }).listen({ port, host: LOOPBACK, backlog: 2048 });
}

function bodyOf(message: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let body = '';
    message
      .setEncoding('utf8')
      .on('data', (chunk: string) => (body += chunk))
      .on('end', () => resolve(body))
      .on('error', reject);
  });
}
