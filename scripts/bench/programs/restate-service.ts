/** One organization's service. The first hosts each case, and journals its own steps. */
import { createServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { createRequire } from 'node:module';
import { runCase, type StepCall } from './hosting.js';
import { LOOPBACK, post, serve } from './http.js';
import { type Org, ownerOf, type Parcel, perform, type Workload } from './workload.js';

export interface ServiceSettings {
  org: Org;
  workload: Workload;
  ports: Record<Org, number>;
  /** The organizations that Restate calls. The others are plain HTTP servers. */
  durable: Org[];
  /** Where the SDK is installed. */
  home: string;
}

/** What is used of the SDK, whose own types are absent unless it has been installed. */
interface Sdk {
  service(definition: { name: string; handlers: object }): unknown;
  createEndpointHandler(options: {
    services: unknown[];
  }): (request: Http2ServerRequest, response: Http2ServerResponse) => void;
  RestatePromise: { all<T>(promises: Promise<T>[]): Promise<T[]> };
}

interface Context {
  run<T>(name: string, action: () => T | Promise<T>): Promise<T>;
  serviceClient(service: { name: string }): { step(call: StepCall): Promise<Parcel> };
}

const { org, workload, ports, durable, home } = JSON.parse(
  process.argv[2] ?? '',
) as ServiceSettings;

function performHere({ step, parcel }: StepCall): Parcel {
  return perform(org, step, parcel);
}

function dispatch(context: Context, call: StepCall): Promise<Parcel> {
  const [name, owner] = [`s${call.step}`, ownerOf(call.step)];
  if (owner === org) return context.run(name, () => performHere(call));
  if (durable.includes(owner)) return context.serviceClient({ name: owner }).step(call);
  return context.run(name, () => post<Parcel>({ port: ports[owner] }, '/step', call));
}

function serveDurably(sdk: Sdk): void {
  const handlers = {
    step: async (_: Context, call: StepCall): Promise<Parcel> => performHere(call),
    run: (context: Context, input: Parcel): Promise<Parcel> =>
      runCase(workload, input, (stage) => {
        const calls = stage.map((call) => dispatch(context, call));
        // A lone step is spared the cost of the combinator.
        return calls.length > 1 ? sdk.RestatePromise.all(calls) : Promise.all(calls);
      }),
  };
  // The SDK's own server would listen on every interface.
  const services = [sdk.service({ name: org, handlers })];
  createServer(sdk.createEndpointHandler({ services })).listen(ports[org], LOOPBACK);
}

if (durable.includes(org))
  serveDurably(createRequire(`${home}/`)('@restatedev/restate-sdk') as Sdk);
else serve(ports[org], performHere);
