import { setTimeout as sleep } from 'node:timers/promises';
import type { SchemaView } from '../api/types.js';
import type { Client } from './client.js';

const POLL_MS = 50;

/** Waits until all partners have accepted a publication, and reports each change on the way. */
export async function untilActive(
  client: Client,
  published: SchemaView,
  onProgress: (view: SchemaView) => void = () => undefined,
): Promise<SchemaView> {
  let view = published;
  while (view.state !== 'superseded' && (view.state !== 'active' || view.awaiting.length > 0)) {
    await sleep(POLL_MS);
    const before = JSON.stringify(view.awaiting);
    view =
      (await client.schemas()).find(({ deployment }) => deployment === view.deployment) ?? view;
    if (JSON.stringify(view.awaiting) !== before) onProgress(view);
  }
  return view;
}
