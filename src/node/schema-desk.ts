import { TuttiError } from '../api/errors.js';
import type { PublishRequest, SchemaView } from '../api/types.js';
import { compileText } from '../partition/compile.js';
import { describeProblem } from '../schema/problem.js';
import type { HandlerPool } from './handler-pool.js';
import type { TurnLoop } from './turn-loop.js';

/** Publishes schemas, and accepts those of partners. */
export class SchemaDesk {
  constructor(
    private readonly loop: TurnLoop,
    private readonly handlers: HandlerPool,
  ) {}

  list(): SchemaView[] {
    return this.loop.peer.catalog.views((schema, task) => this.handlers.has(schema, task));
  }

  async publish({ source, bind = {}, file = 'schema' }: PublishRequest): Promise<SchemaView> {
    const { verdict, problems, compiled } = compileText(source);
    if (!compiled || verdict === 'unsound') {
      const details = problems.map((problem) => describeProblem(file, problem));
      throw new TuttiError('invalid_schema', [`The schema is ${verdict}.`, ...details].join('\n'));
    }
    const reply = await this.loop.submit({
      kind: 'publish',
      compiled,
      bind: new Map(Object.entries(bind)),
    });
    return this.#view(reply?.id);
  }

  async accept(schema: string): Promise<SchemaView> {
    return this.#view((await this.loop.submit({ kind: 'accept', schema }))?.id);
  }

  #view(id: string | undefined): SchemaView {
    return this.list().find(({ deployment }) => deployment === id) as SchemaView;
  }
}
