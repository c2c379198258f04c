import { entriesFor } from '../api/handlers.js';
import { DEFAULT_POLICY, type Policy } from '../choreography/workshop.js';
import { durationMs } from '../schema/duration.js';
import type { Config, PolicySettings } from './directory/config.js';

/** The organization's settings, as the agents ask for them. */
export class Policies {
  readonly partnerAlertMs: number;
  readonly #known = new Map<string, Map<string | undefined, Policy>>();

  constructor(private readonly config: Config) {
    this.partnerAlertMs = durationMs(config.partnerAlertAfter ?? 'PT1M');
  }

  policyFor(schema: string, task?: string): Policy {
    let ofSchema = this.#known.get(schema);
    if (!ofSchema) this.#known.set(schema, (ofSchema = new Map<string | undefined, Policy>()));
    let policy = ofSchema.get(task);
    if (!policy) {
      const { schemas = {}, tasks = {} } = this.config;
      const ofTask = task === undefined ? [] : entriesFor(tasks, `${schema}/${task}`);
      policy = [this.config, ...entriesFor(schemas, schema), ...ofTask].reduce(
        override,
        DEFAULT_POLICY,
      );
      ofSchema.set(task, policy);
    }
    return policy;
  }

  capacityOf(resource: string): number {
    return this.config.resources?.[resource] ?? 0;
  }
}

function override(policy: Policy, settings: PolicySettings): Policy {
  const { retry, owner, responsible, maxRuns, needs } = settings;
  const ms = (duration?: string): number | undefined =>
    duration === undefined ? undefined : durationMs(duration);
  const given = {
    ...{ owner, responsible, maxRuns, needs, attempts: retry?.attempts },
    firstDelayMs: ms(retry?.firstDelay),
    maxDelayMs: ms(retry?.maxDelay),
    escalateAfterMs: ms(settings.escalateAfter),
    waitAtMostMs: ms(settings.waitAtMost),
  };
  return {
    ...policy,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
}
