import type { Deployment } from '#proto';
import { TuttiError } from '../api/errors.js';
import type { SchemaView } from '../api/types.js';
import { Plan, schemaOf } from './plan.js';

/** The deployments that this organization knows, and which of them new cases use. */
export class Catalog {
  readonly #deployments: Map<string, Deployment>;
  readonly #plans = new Map<string, Plan>();
  readonly #starters = new Map<string, Plan>();

  constructor(
    private readonly org: string,
    saved: Deployment[],
  ) {
    this.#deployments = new Map(saved.map((deployment) => [deployment.id, deployment]));
  }

  all(): Deployment[] {
    return [...this.#deployments.values()];
  }

  get(id: string): Deployment | undefined {
    return this.#deployments.get(id);
  }

  put(deployment: Deployment): void {
    this.#deployments.set(deployment.id, deployment);
    this.#starters.clear();
  }

  /** Only an accepted deployment has a plan: no other may run. */
  plan(id: string): Plan | undefined {
    let plan = this.#plans.get(id);
    const deployment = this.#deployments.get(id);
    if (!plan && deployment?.accepted) this.#plans.set(id, (plan = new Plan(deployment)));
    return plan;
  }

  /** The deployments of `PUBLISHER/NAME`, or of a bare NAME that only one publisher uses. */
  named(name: string): Deployment[] {
    const found = this.all().filter((each) => isNamed(schemaOf(each), name));
    const schemas = [...new Set(found.map(schemaOf))];
    if (schemas.length > 1) {
      throw new TuttiError('ambiguous', `"${name}" could be ${schemas.join(' or ')}. Say which.`);
    }
    if (schemas.length === 0) {
      throw new TuttiError('not_found', `No schema "${name}" has been published to ${this.org}.`);
    }
    return found;
  }

  /** What the numbers stand for in the schema of this name that this organization publishes. */
  namesOf(name: string): string[] {
    const own = this.all().filter((each) => schemaOf(each) === `${this.org}/${name}`);
    return own.reduce<string[]>(
      (longest, { names }) => (names.length > longest.length ? names : longest),
      [],
    );
  }

  /** The newest version that all its partners have accepted, unless one is asked for. */
  planToStart(name: string, version?: string): Plan {
    const known = version === undefined && this.#starters.get(name);
    if (known) return known;
    const versions = this.named(name).filter(
      ({ proposal }) => (version ?? proposal.version) === proposal.version,
    );
    if (versions.length === 0)
      throw new TuttiError('not_found', `"${name}" has no version ${String(version)}.`);
    const current = currentOf(versions);
    const plan = current && this.plan(current.id);
    if (!plan) {
      throw new TuttiError('conflict', `Not all partners have accepted "${name}" yet.`);
    }
    if (!plan.enactment) {
      const starter = plan.roles.length === 0 ? current.initiator : plan.orgOf(plan.initiator);
      throw new TuttiError('forbidden', `Only ${String(starter)} starts cases of "${name}".`);
    }
    if (version === undefined) this.#starters.set(name, plan);
    return plan;
  }

  views(hasHandler: (schema: string, task: string) => boolean): SchemaView[] {
    const all = this.all().sort((a, b) => a.proposal.serial - b.proposal.serial);
    return all.map((deployment) => {
      const { id, proposal, awaited } = deployment;
      const { version, partitions, bindings } = proposal;
      const schema = schemaOf(deployment);
      const own = partitions.flatMap(({ tasks }) => tasks.filter(({ work }) => work));
      const tasks = distinct(own.map(({ name }) => name));
      return {
        schema,
        version,
        deployment: id,
        state: stateOf(
          deployment,
          all.filter((other) => schemaOf(other) === schema),
        ),
        roles: partitions.map(({ role }) => role),
        tasks,
        fields: distinct(partitions.flatMap(({ fields }) => fields.map(({ name }) => name))),
        handlers: tasks.filter((task) => hasHandler(schema, task)),
        unbound: tasks.filter((task) => !hasHandler(schema, task)),
        partners: distinct(bindings.map(({ org }) => org)).filter((org) => org !== this.org),
        awaiting: awaited.map(({ org, objection }) => ({ org, objection: objection ?? undefined })),
      };
    });
  }
}

/** Whether `name` is this schema's, with or without its publisher. */
export function isNamed(schema: string, name: string): boolean {
  return schema === name || (!name.includes('/') && schema.endsWith(`/${name}`));
}

/** Whether `name` is this task's, with or without its schema. */
export function namesTask(name: string, schema: string, task: string): boolean {
  return (
    name === task || (name.endsWith(`/${task}`) && isNamed(schema, name.slice(0, -task.length - 1)))
  );
}

function currentOf(versions: Deployment[]): Deployment | undefined {
  const active = versions.filter(({ activeSerial }) => activeSerial > 0);
  return active.sort((a, b) => b.activeSerial - a.activeSerial)[0];
}

function stateOf(deployment: Deployment, versions: Deployment[]): SchemaView['state'] {
  const current = currentOf(versions);
  if (current === deployment) return 'active';
  if (current && current.activeSerial > deployment.proposal.serial) return 'superseded';
  return deployment.accepted ? 'accepted' : 'proposed';
}

function distinct(names: string[]): string[] {
  return [...new Set(names)].sort();
}
