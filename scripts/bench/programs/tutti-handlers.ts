/** The handlers of all three daemons. */
import { basename } from 'node:path';
import type { Handler } from '../../../src/api/handlers.js';
import { doTask, TASKS } from './tutti-tasks.js';

// Each daemon signs its work with its own name, so that the result shows who did what.
const org = basename(process.env.TUTTI_DIR ?? '');
const handler: Handler = (input, { task }) => doTask(org, task, input);

export default Object.fromEntries(TASKS.map((task) => [task, handler]));
