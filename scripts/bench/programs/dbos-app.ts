/** One organization's application. The first hosts each case, and checkpoints its own steps. */
import { createRequire } from 'node:module';
import { HOST_ORG, runCase, type StepCall } from './hosting.js';
import { post, serve } from './http.js';
import { type Org, ownerOf, type Parcel, perform, type Workload } from './workload.js';

export interface AppSettings {
  org: Org;
  workload: Workload;
  mode: string;
  ports: Record<Org, number>;
  /** The URL of PostgreSQL. */
  database: string;
  /** Where the SDK is installed. */
  home: string;
}

export interface CaseRequest {
  input: Parcel;
  /** How often to look for the result of a child workflow. */
  pollMs: number;
}

type Workflow<Input> = (input: Input) => Promise<Parcel>;

/** A step that has been started. */
interface Handle {
  getResult(options: { pollingIntervalMs: number }): Promise<Parcel>;
}

/** What is used of the SDK, whose own types are absent unless it has been installed. */
interface Dbos {
  setConfig(config: object): void;
  launch(): Promise<void>;
  registerQueue(name: string, options: { minPollingIntervalMs: number }): Promise<unknown>;
  registerWorkflow<Input>(workflow: Workflow<Input>, options: { name: string }): Workflow<Input>;
  startWorkflow<Input>(
    workflow: Workflow<Input>,
    options: { queueName: string },
  ): (input: Input) => Promise<Handle>;
  runStep(action: () => Promise<Parcel>, options: { name: string }): Promise<Parcel>;
}

const POOL_SIZE = 10;
const QUEUE_POLL_MS = 5;

const { org, workload, mode, ports, database, home } = JSON.parse(
  process.argv[2] ?? '',
) as AppSettings;

function performHere({ step, parcel }: StepCall): Parcel {
  return perform(mode === 'single' ? ownerOf(step) : org, step, parcel);
}

function registerWorkflows(dbos: Dbos): Workflow<CaseRequest> {
  const child = dbos.registerWorkflow(async (call: StepCall) => performHere(call), {
    name: 'step',
  });

  async function begin(call: StepCall): Promise<Handle> {
    const owner = ownerOf(call.step);
    const isLocal = owner === org || mode === 'single';
    if (!isLocal && mode === 'queues') return dbos.startWorkflow(child, { queueName: owner })(call);
    const result = dbos.runStep(
      async () => (isLocal ? performHere(call) : post({ port: ports[owner] }, '/step', call)),
      { name: `s${call.step}` },
    );
    return { getResult: () => result };
  }

  async function runStage(calls: StepCall[], pollingIntervalMs: number): Promise<Parcel[]> {
    const outputs = [];
    // All run at once, but are waited for in turn, so that a case polls for one at a time.
    for (const handle of await Promise.all(calls.map(begin))) {
      outputs.push(await handle.getResult({ pollingIntervalMs }));
    }
    return outputs;
  }

  return dbos.registerWorkflow(
    ({ input, pollMs }) => runCase(workload, input, (calls) => runStage(calls, pollMs)),
    { name: 'run' },
  );
}

async function serveDurably(dbos: Dbos): Promise<void> {
  const run = registerWorkflows(dbos);
  dbos.setConfig({
    name: 'bench',
    systemDatabaseUrl: database,
    systemDatabasePoolSize: POOL_SIZE,
    applicationVersion: '1',
    executorID: org,
    listenQueues: [org],
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: 'warn',
  });
  await dbos.launch();
  if (org !== HOST_ORG) await dbos.registerQueue(org, { minPollingIntervalMs: QUEUE_POLL_MS });
  serve(ports[org], run);
}

if (mode === 'http' && org !== HOST_ORG) serve(ports[org], performHere);
else await serveDurably((createRequire(`${home}/`)('@dbos-inc/dbos-sdk') as { DBOS: Dbos }).DBOS);
