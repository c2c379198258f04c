/** One organization's worker, which claims and completes in batches over HTTP. */
import type { ClaimedItem, CompletionAnswer, Page } from '../../../src/api/types.js';
import { type Endpoint, post } from './http.js';
import { doTask } from './tutti-tasks.js';

export interface WorkerSettings {
  org: string;
  daemon: Endpoint;
}

const CLAIM = { max: 1000, waitMs: 30_000 };
const { org, daemon } = JSON.parse(process.argv[2] ?? '') as WorkerSettings;

async function complete(claimed: ClaimedItem[]): Promise<void> {
  const items = claimed.map(({ id, task, input }) => ({ id, output: doTask(org, task, input) }));
  const answers = await post<Page<CompletionAnswer>>(daemon, '/v1/work/complete', { items });
  const refusal = answers.items.find(({ ok }) => !ok);
  if (refusal) throw new Error(`A completion was refused: ${JSON.stringify(refusal)}`);
}

for (;;) {
  const { items } = await post<Page<ClaimedItem>>(daemon, '/v1/work/claim', CLAIM);
  // The next claim need not wait for this. A failure ends the process, and with it the run.
  if (items.length > 0) void complete(items);
}
