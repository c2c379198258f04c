/** One organization's worker. The first also hosts each case, and starts it without a poll. */
import { createRequire } from 'node:module';
import { HOST_ORG } from './hosting.js';
import { LOOPBACK, serve } from './http.js';
import type { Activities } from './temporal-workflow.js';
import { type Org, type Parcel, perform, type Workload } from './workload.js';

export interface WorkerSettings {
  org: Org;
  workload: Workload;
  ports: Record<Org | 'server', number>;
  bundle: string;
  /** Where the SDK is installed. */
  home: string;
}

/** What is used of the SDK, whose own types are absent unless it has been installed. */
interface WorkerSdk {
  Runtime: { install(options: { logger: unknown }): void };
  DefaultLogger: new (level: string) => unknown;
  NativeConnection: { connect(options: { address: string }): Promise<unknown> };
  Worker: { create(options: object): Promise<{ run(): Promise<void> }> };
}

interface ClientSdk {
  Client: new (options: { connection: unknown }) => {
    workflow: { execute(name: string, options: object): Promise<Parcel> };
  };
}

const POLLERS = 4;

const { org, workload, ports, bundle, home } = JSON.parse(process.argv[2] ?? '') as WorkerSettings;
const load = createRequire(`${home}/`);
const { Runtime, DefaultLogger, NativeConnection, Worker } = load(
  '@temporalio/worker',
) as WorkerSdk;
const { Client } = load('@temporalio/client') as ClientSdk;

const activities: Activities = { step: async ({ step, parcel }) => perform(org, step, parcel) };
const hosting = {
  workflowBundle: { codePath: bundle },
  enableNonLocalActivities: false,
  maxCachedWorkflows: 1000,
  maxConcurrentWorkflowTaskExecutions: 300,
  maxConcurrentWorkflowTaskPolls: 2 * POLLERS,
};

Runtime.install({ logger: new DefaultLogger('WARN') });
// An eager start needs the client and the worker on one connection.
const connection = await NativeConnection.connect({ address: `${LOOPBACK}:${ports.server}` });
const client = new Client({ connection });
const worker = await Worker.create({
  connection,
  taskQueue: org,
  activities,
  maxConcurrentActivityTaskPolls: POLLERS,
  ...(org === HOST_ORG && hosting),
});

serve(ports[org], (input: Parcel) =>
  client.workflow.execute('run', {
    workflowId: `case-${input.id}`,
    taskQueue: HOST_ORG,
    args: [workload, input],
    requestEagerStart: true,
  }),
);
await worker.run();
