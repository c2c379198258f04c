import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, TuttiError } from '../api/errors.js';
import type { Handlers } from '../api/handlers.js';

export async function loadHandlers(file: string): Promise<Handlers> {
  let exported: unknown;
  try {
    exported = ((await import(pathToFileURL(resolve(file)).href)) as { default?: unknown }).default;
  } catch (error) {
    throw new TuttiError('bad_request', `Cannot load the handlers in ${file}: ${messageOf(error)}`);
  }
  if (typeof exported !== 'object' || exported === null) {
    const example = 'export default { ship: async (input) => ({ ... }) }';
    throw new TuttiError('bad_request', `${file} must map task names to functions: ${example}`);
  }
  for (const [name, handler] of Object.entries(exported)) {
    if (typeof handler === 'function') continue;
    throw new TuttiError('bad_request', `In ${file}, the handler for "${name}" is not a function.`);
  }
  return exported as Handlers;
}
